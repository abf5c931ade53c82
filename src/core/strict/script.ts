// Makes a bash script fail when any of its statements, or any stage of a pipeline, fails.
//
// `set -eo pipefail` cannot do that. It passes over `! cmd` and `a && b`, fails `big | head -1`, and passes
// `! big | grep -q x` when x is found. So the script is parsed, and tests of the status are put in between its own
// words. Nothing is removed, and no line is added.
import { type AndOr, type Command, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { oneLine, shellQuote, shorten } from '../text.ts';
import { EXPORTS, HELPERS } from './helpers.ts';
import {
  bodiesOf,
  childrenOf,
  descendantsOf,
  exportsFunction,
  isSearch,
  isShortIf,
  mayEndFalse,
  mindsErrors,
  nameOf,
  optionsSetBy,
  readsStages,
  readsStatus,
  wordsOf,
} from './idioms.ts';

type Node = Statement['command'];

/** Where a command stands. */
interface Place {
  /** What is done with a failing statement's status: the words to put before it. Missing where the script looks at it. */
  onFailure?: 'exit ' | 'return ' | `${string}=`;
  /** A failure here may yet be dealt with, so it is not printed. */
  isQuiet?: boolean;
  /** Its status chooses a branch. */
  isCondition?: boolean;
}

const CONDITION: Place = { isQuiet: true, isCondition: true };
const HANDLED: Place = { isQuiet: true };

export function strictScript(source: string): string {
  const script = parse(source);
  // Bash will most likely refuse it too, and say why.
  if (script.errors?.length) return `set -eo pipefail; ${source}`;
  const rewriter = new Rewriter(source, waitsForAll(script));
  rewriter.list(script.commands, { onFailure: 'exit ' });
  return HELPERS + rewriter.result();
}

/** Whether the script runs jobs side by side and only waits for them. A job that it kills is meant to die. */
function waitsForAll(script: SyntaxNode): boolean {
  const commands = descendantsOf(script).flatMap((node) => (node.type === 'Command' ? wordsOf(node).join(' ') : []));
  return commands.includes('wait') && !commands.some((command) => /^wait |\bp?kill(all)?\b/.test(command));
}

class Rewriter {
  private readonly source: string;
  private readonly tracksJobs: boolean;
  private readonly insertions: { at: number; text: string }[] = [];

  constructor(source: string, tracksJobs: boolean) {
    this.source = source;
    this.tracksJobs = tracksJobs;
  }

  /** Insertions at one position stay in the order in which they were made. */
  result(): string {
    const sorted = this.insertions.toSorted((a, b) => a.at - b.at);
    const parts = sorted.map(({ at, text }, index) => this.source.slice(sorted[index - 1]?.at ?? 0, at) + text);
    return parts.join('') + this.source.slice(sorted.at(-1)?.at ?? 0);
  }

  private insert(at: number, text: string): void {
    this.insertions.push({ at, text });
  }

  list(statements: readonly Statement[], place: Place): void {
    for (const [index, { command, background, end }] of statements.entries()) {
      const next = statements[index + 1]?.command;
      if (background) {
        this.command(command, { onFailure: 'exit ', isQuiet: true });
        if (this.tracksJobs) this.insert(end, ' assay_jobs+=($!);');
      } else if (readsStatus(next)) this.command(command, HANDLED);
      else if (!readsStages(next)) {
        this.command(command, place);
        if (place.onFailure && !mayEndFalse(command)) this.stopOnFailure(command, place);
      }
    }
  }

  /** `case` leaves `$?` and `$_` as they are. Its opening brackets are for bash 3.2, inside `$( )`. */
  private stopOnFailure({ pos, end }: Node, { onFailure, isQuiet }: Place): void {
    const line = this.source.slice(0, pos).split('\n').length;
    const name = isQuiet ? '' : shellQuote(`line ${line}: ${shorten(oneLine(this.source.slice(pos, end)), 100)}`);
    const failed = `assay_stops ${name} && ${onFailure}$assay_status; (exit $assay_status)`;
    this.insert(end, `; case $? in (0) ;; (*) ${failed};; esac`);
  }

  private command(node: Node, place: Place): void {
    if (!place.isCondition) this.emptiness(node);
    switch (node.type) {
      case 'AndOr':
        this.andOr(node, place);
        break;
      case 'Pipeline':
        this.pipeline(node, place);
        break;
      case 'Command':
        this.simple(node, place);
        break;
      case 'Redirected':
        this.command(node.command, place);
        break;
      case 'Subshell':
        this.list(node.body.commands, inSubshell(place));
        break;
      case 'Function':
        if (node.body.type !== 'CompoundList') this.command(node.body, { onFailure: 'return ', isQuiet: true });
        break;
      default:
        if (place === HANDLED && bodiesOf(node).length > 0) this.handledCompound(node);
        else this.compound(node, place);
    }
  }

  private compound(node: Node, place: Place): void {
    if (node.type === 'If') for (const { clause } of [node, ...node.elif]) this.list(clause.commands, CONDITION);
    if (node.type === 'While') this.list(node.clause.commands, CONDITION);
    for (const body of bodiesOf(node)) this.list(body.commands, place);
  }

  /** In `for ...; done || handler`, to exit would pass over the handler. So a failure is kept for the end. */
  private handledCompound(node: Node): void {
    const kept = `assay_failed_${node.pos}`;
    this.insert(node.pos, `{ ${kept}=0; `);
    this.compound(node, { onFailure: `${kept}=`, isQuiet: true });
    this.insert(node.end, `; (exit $(($? ? $? : ${kept}))); }`);
  }

  private andOr(node: AndOr, place: Place): void {
    for (const [index, command] of node.commands.entries()) {
      if (readsStages(node.commands[index + 1])) continue;
      const following = node.operators.slice(index);
      const isHandled = following.includes('||');
      if (following[0] === '&&' && (isHandled || isShortIf(node))) this.command(command, CONDITION);
      else this.command(command, isHandled && !place.isCondition ? HANDLED : place);
    }
  }

  private pipeline({ commands: stages, prefixes }: Pipeline, place: Place): void {
    const [first, last] = [stages[0], stages.at(-1)];
    // `if cmd | grep -q x` asks only whether x is there.
    if (!first || !last || (place.isCondition && isSearch(last))) return;
    const isNegated = prefixes.filter(({ type }) => type === 'Negation').length % 2 === 1;
    const verdict = isNegated && !place.isCondition ? 'assay_negated' : 'assay_pipeline';
    // An ERR trap fires inside `! { }`, but not before an `&&`.
    const [open, close] = isNegated ? ['{ {', '} && :; }'] : ['{', '}'];
    if (first === last) {
      if (verdict === 'assay_negated' && first.type === 'Command') {
        this.insert(first.pos, `${open} `);
        this.insert(first.end, `${mindsErrors(first) ? '; assay_sought' : ''}; assay_negated $?; ${close}`);
      } else this.command(first, isNegated ? CONDITION : place);
      return;
    }

    const countedAt = stages.findLastIndex((stage) => nameOf(stage) === 'wc');
    // With this `!`, the script's own `set -e` leaves the pipeline to us.
    this.insert(first.pos, `${open} ! `);
    for (const [at, stage] of stages.entries()) {
      const after = [
        ...((isNegated || at < countedAt) && stage !== last && isSearch(stage) ? ['assay_searched'] : []),
        ...(verdict === 'assay_negated' && stage === last && mindsErrors(stage) ? ['assay_sought'] : []),
        ...(stage === first ? [] : ['assay_drain']),
      ];
      if (after.length > 0) this.insert(stage.pos, '{ ');
      this.command(stage, isNegated && stage === last ? CONDITION : inSubshell(place));
      if (after.length > 0) this.insert(stage.end, `; ${after.join('; ')}; }`);
    }
    this.insert(last.end, `; ${verdict} \${PIPESTATUS[@]}; ${close}`);
  }

  /** `test -z "$(gofmt -l .)"` must not pass because gofmt is missing. To discard errors is to expect them. */
  private emptiness(node: Node): void {
    if (node.type !== 'Command' && node.type !== 'TestCommand') return;
    const text = this.source.slice(node.pos, node.end);
    if (!/^(test|\[\[?) +-z +"?\$\(.*\)"?( +\]\]?)?$/s.test(text) || /[2&]>|<</.test(text)) return;
    const scripts = descendantsOf(node).filter((each) => each.type === 'Script');
    const [only, ...others] = scripts.flatMap(({ commands }) => commands);
    if (!only || only.background || others.length > 0 || !['Command', 'Pipeline'].includes(only.command.type)) return;
    this.command(only.command, HANDLED);
    this.insert(only.command.end, '; assay_silent');
  }

  private simple(node: Command, place: Place): void {
    const options = optionsSetBy(node).map(([option, sign]) => `assay_${option}=${sign}`);
    const after = exportsFunction(node) ? EXPORTS : options.join(' ');
    if (after) {
      this.insert(node.pos, '{ ');
      this.insert(node.end, `; ${after}; }`);
    }
    if (this.tracksJobs && node.name?.text === 'wait') this.insert(node.name.pos, 'assay_');
    // Only a bare assignment takes the status of its `$( )`.
    if (!node.name) this.substitutions(node, { ...inSubshell(place), isQuiet: true });
  }

  private substitutions(node: SyntaxNode, place: Place): void {
    // Bash 3.2 would take our first closing brace for the expansion's.
    if (node.type === 'ParameterExpansion') return;
    if (node.type !== 'Script') for (const child of childrenOf(node)) this.substitutions(child, place);
    // With escapes in backticks, the positions are not those of our source.
    else if (node.source === undefined && !node.errors?.length && !this.hasHereDocument(node))
      this.list(node.commands, place);
  }

  /** Bash 5.2 prints a `$( )` out and parses it again, and loses a `;` that follows one. */
  private hasHereDocument({ pos, end }: SyntaxNode): boolean {
    return /(?<!<)<<-?\s*['"\\]?[A-Za-z_]/.test(this.source.slice(pos, end));
  }
}

const inSubshell = (place: Place): Place => (place.isCondition ? place : { ...place, onFailure: 'exit ' });
