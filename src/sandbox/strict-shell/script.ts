// Makes a bash script fail when any of its statements, or any stage of a pipeline, fails.
//
// `set -eo pipefail` cannot do that. It passes over `! cmd` and `a && b`, fails `big | head -1`, and passes
// `! big | grep -q x` when x is found. So the script is parsed, and tests of the status are put in between its own
// words. Nothing is removed, and no line is added.

import { type AndOr, type Command, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { oneLine, shellQuote } from '../../util/text.ts';
import { EXPORTS, HELPERS, supervised } from './helpers.ts';
import {
  bodiesOf,
  descendantsOf,
  expectsNoFile,
  exportsFunction,
  failsOnErrors,
  ignoredIn,
  isGuardedByLookUp,
  isLookUp,
  isProbe,
  isSearch,
  isShortIf,
  mayEndFalse,
  nameOf,
  optionsSetBy,
  polledIn,
  readsStages,
  readsStatus,
  type Substitution,
  substitutionsOf,
  wordsOf,
} from './idioms.ts';

type Node = Statement['command'];

/** Where a command stands. */
interface StatusContext {
  /** What is done with a failing statement's status: the words to put before it. Missing where the script looks at it. */
  onFailure?: 'exit ' | 'return ' | `${string}=`;
  /** A failure here may yet be dealt with, so it is not printed. */
  isQuiet?: boolean;
  /** Its status chooses a branch. */
  isCondition?: boolean;
  /** Only its output is wanted, so a look-up may find nothing. */
  isOutput?: boolean;
}

const CONDITION: StatusContext = { isQuiet: true, isCondition: true };
const HANDLED: StatusContext = { isQuiet: true };
const OUTPUT: StatusContext = { onFailure: 'exit ', isQuiet: true, isOutput: true };
/** As the highest status that is an answer. */
const ANY = 255;

export function strictScript(source: string): string {
  const script = parse(source);
  // Bash will most likely refuse it too, and say why.
  if (script.errors?.length) return `set -eo pipefail; ${source}`;
  const rewriter = new Rewriter(source, script);
  rewriter.list(script.commands, { onFailure: 'exit ' });
  const body = rewriter.result();
  return /assay_(answered|found)/.test(body) ? supervised(HELPERS + body) : HELPERS + body;
}

class Rewriter {
  private readonly source: string;
  private readonly script: SyntaxNode;
  private readonly ignored: Set<SyntaxNode>;
  private readonly polled: Set<SyntaxNode>;
  private readonly tracksJobs: boolean;
  private readonly insertions: { offset: number; text: string }[] = [];

  constructor(source: string, script: SyntaxNode) {
    this.source = source;
    this.script = script;
    this.ignored = ignoredIn(script);
    this.polled = polledIn(script);
    const commands = descendantsOf(script).flatMap((node) => (node.type === 'Command' ? wordsOf(node).join(' ') : []));
    this.tracksJobs = commands.some((command) => /^wait( |$)/.test(command));
    // Which job these kill cannot be told, so one that a signal ends is taken for it.
    if (commands.some((command) => /\b(pkill|killall)\b|.\bkill\b/.test(command))) this.insert(0, 'assay_kills=+; ');
  }

  /** Insertions at one position stay in the order in which they were made. */
  result(): string {
    const sorted = this.insertions.toSorted((a, b) => a.offset - b.offset);
    const parts = sorted.map(
      ({ offset, text }, index) => this.source.slice(sorted[index - 1]?.offset ?? 0, offset) + text,
    );
    return parts.join('') + this.source.slice(sorted.at(-1)?.offset ?? 0);
  }

  private insert(offset: number, text: string): void {
    this.insertions.push({ offset, text });
  }

  /** Runs `after` straight after a command, in its place. */
  private follow({ pos, end }: Node, after: string, inside?: () => void): void {
    this.insert(pos, '{ ');
    inside?.();
    this.insert(end, `; ${after}; }`);
  }

  /** Cut between words, since half of a credential would not be masked. */
  private label({ pos, end }: SyntaxNode): string {
    const text = oneLine(this.source.slice(pos, end));
    const shortened = text.length > 100 ? `${text.slice(0, text.lastIndexOf(' ', 100) + 1)}…` : text;
    return `line ${this.source.slice(0, pos).split('\n').length}: ${shortened}`;
  }

  /** As a word that is safe in backticks and here-documents too. */
  private plainLabel(node: SyntaxNode): string {
    return `'${this.label(node).replace(/[`'"\\{}]/g, '')}'`;
  }

  list(statements: readonly Statement[], context: StatusContext): void {
    for (const [index, { command, background, end }] of statements.entries()) {
      const next = statements[index + 1]?.command;
      if (background) {
        this.command(command, { onFailure: 'exit ', isQuiet: true });
        if (this.tracksJobs) this.insert(end, ' assay_jobs[BASH_SUBSHELL]+=" $!";');
      } else if (readsStatus(next, this.script)) this.command(command, HANDLED);
      else if (!readsStages(next)) {
        this.command(command, context);
        if (context.onFailure && !mayEndFalse(command)) this.stopOnFailure(command, context);
      }
    }
  }

  /** `case` leaves `$?` and `$_` as they are. Its opening brackets are for bash 3.2, inside `$( )`. */
  private stopOnFailure(node: Node, { onFailure, isQuiet }: StatusContext): void {
    const advice = isGuardedByLookUp(node)
      ? '\\nassay: if the part before && is only a condition, write "if a; then b; fi"'
      : '';
    const name = isQuiet ? '' : `${shellQuote(this.label(node))}${advice && `$'${advice}'`}`;
    const failed = `assay_stops ${name} && ${onFailure}$assay_status; (exit $assay_status)`;
    this.insert(node.end, `; case $? in (0) ;; (*) ${failed};; esac`);
  }

  private command(node: Node, context: StatusContext): void {
    const after = this.statusCheckFor(node, context);
    if (after) this.follow(node, after, () => this.parts(node, context));
    else this.parts(node, context);
  }

  /** What tells a command's no from its failure, where the script does not. */
  private statusCheckFor(node: Node, context: StatusContext): string | undefined {
    if (context.isOutput && expectsNoFile(node)) return `assay_answered ${ANY} ${this.plainLabel(node)} || :`;
    if (context.isOutput && (isLookUp(node) || isGuardedByLookUp(node))) return 'assay_searched';
    if (!context.isCondition || node.type !== 'Command' || !node.name || this.ignored.has(node) || isProbe(node))
      return;
    if (['[', 'test', 'true', ':', 'read'].includes(nameOf(node))) return;
    return `assay_answered ${failsOnErrors(node) && !this.polled.has(node) ? 1 : ANY} ${this.plainLabel(node)}`;
  }

  private parts(node: Node, context: StatusContext): void {
    if (!['AndOr', 'Pipeline', 'Function', 'Coproc', 'Command'].includes(node.type))
      for (const substitution of substitutionsOf(node)) this.argument(substitution, context);
    switch (node.type) {
      case 'AndOr':
        this.andOr(node, context);
        break;
      case 'Pipeline':
        this.pipeline(node, context);
        break;
      case 'Command':
        this.simple(node, context);
        break;
      case 'Redirected':
        this.command(node.command, context);
        break;
      case 'Subshell':
        this.list(node.body.commands, inSubshell(context));
        break;
      case 'Function':
        if (node.body.type !== 'CompoundList') this.command(node.body, { onFailure: 'return ', isQuiet: true });
        break;
      default:
        if (context === HANDLED && bodiesOf(node).length > 0) this.handledCompound(node);
        else this.compound(node, context);
    }
  }

  private compound(node: Node, context: StatusContext): void {
    if (node.type === 'If') for (const { clause } of [node, ...node.elif]) this.list(clause.commands, CONDITION);
    if (node.type === 'While') this.list(node.clause.commands, CONDITION);
    for (const body of bodiesOf(node)) this.list(body.commands, context);
  }

  /** In `for ...; done || handler`, to exit would pass over the handler. So a failure is kept for the end. */
  private handledCompound(node: Node): void {
    const kept = `assay_failed_${node.pos}`;
    this.insert(node.pos, `{ ${kept}=0; `);
    this.compound(node, { onFailure: `${kept}=`, isQuiet: true });
    this.insert(node.end, `; (exit $(($? ? $? : ${kept}))); }`);
  }

  private andOr(node: AndOr, context: StatusContext): void {
    for (const [index, command] of node.commands.entries()) {
      if (readsStages(node.commands[index + 1])) continue;
      const following = node.operators.slice(index);
      const isHandled = following.includes('||');
      const isAsked = isHandled || isShortIf(node) || (context.isOutput && isLookUp(command));
      if (following[0] === '&&' && isAsked) this.command(command, CONDITION);
      else if (isHandled && !context.isCondition) this.command(command, HANDLED);
      else this.command(command, following.length > 0 && context.isOutput ? { ...context, isOutput: false } : context);
    }
  }

  private pipeline(node: Pipeline, context: StatusContext): void {
    const { commands: stages, prefixes } = node;
    const first = stages[0];
    const last = stages.at(-1);
    if (!first || !last) return;
    const isNegated = prefixes.filter(({ type }) => type === 'Negation').length % 2 === 1;
    const verdict = isNegated && !context.isCondition ? 'assay_negated' : 'assay_pipeline';
    // An ERR trap fires inside `! { }`, but not before an `&&`.
    const [open, close] = isNegated ? ['{ {', '} && :; }'] : ['{', '}'];
    if (first === last) {
      if (verdict === 'assay_negated' && first.type === 'Command') {
        this.insert(first.pos, `${open} `);
        this.parts(first, HANDLED);
        this.insert(first.end, `${failsOnErrors(first) ? '; assay_sought' : ''}; assay_negated $?; ${close}`);
      } else this.command(first, isNegated ? CONDITION : context);
      return;
    }

    // `if cmd | grep -q x` asks whether x is there, whatever became of `cmd`.
    const isFinding = context.isCondition && isSearch(last);
    if (isFinding && this.ignored.has(node)) return;
    const isPolled = this.polled.has(node);
    const judge = !isFinding ? verdict : `assay_found ${isPolled ? ANY : 0} ${this.plainLabel(node)}`;
    const countedAt = stages.findLastIndex((stage) => nameOf(stage) === 'wc');
    // With this `!`, the script's own `set -e` leaves the pipeline to us.
    this.insert(first.pos, `${open} ! `);
    for (const [at, stage] of stages.entries()) {
      const after = [
        ...((isNegated || isFinding || at < countedAt) && stage !== last && isSearch(stage) ? ['assay_searched'] : []),
        ...(isFinding && stage !== last && (expectsNoFile(stage) || (isLookUp(stage) && !isSearch(stage)))
          ? [':']
          : []),
        ...(verdict === 'assay_negated' && stage === last && failsOnErrors(stage) ? ['assay_sought'] : []),
        ...(stage === first ? [] : ['assay_drain']),
      ];
      if (after.length > 0) this.insert(stage.pos, '{ ');
      if (verdict === 'assay_negated' && stage === last && stage.type === 'Command') this.parts(stage, HANDLED);
      else this.command(stage, isNegated && stage === last ? CONDITION : inSubshell(context));
      if (after.length > 0) this.insert(stage.end, `; ${after.join('; ')}; }`);
    }
    this.insert(last.end, `; ${judge} \${PIPESTATUS[@]}; ${close}`);
  }

  private simple(node: Command, context: StatusContext): void {
    const options = optionsSetBy(node).map(([option, sign]) => `assay_${option}=${sign}`);
    const after = exportsFunction(node) ? EXPORTS : options.join(' ');
    if (after) this.follow(node, after);
    if (this.tracksJobs && node.name && ['wait', 'kill'].includes(node.name.text)) this.insert(node.name.pos, 'assay_');
    const substitutions = substitutionsOf(node);
    // Only a bare assignment takes a status, that of its last `$( )`.
    const last = node.name || node.redirects.length > 0 ? undefined : substitutions.pop();
    for (const substitution of substitutions) this.argument(substitution, context);
    if (last) this.list(this.statementsOf(last) ?? [], { ...inSubshell(context), isQuiet: true });
  }

  /** A `$( )` or `<( )` whose status bash drops. */
  private argument(substitution: Substitution, context: StatusContext): void {
    const { part } = substitution;
    const commands = part.script?.commands.map(({ command }) => command) ?? [];
    const [first] = commands;
    // A further subshell has no jobs or traps to list.
    if (!first || this.ignored.has(part) || /^\$?[(`]\s*(jobs|trap)\b/.test(part.text)) return;
    const statements = this.statementsOf(substitution);
    const isPolled = context.isQuiet && this.polled.has(part);
    const mayBeNo = statements
      ? mayEndFalse(commands.at(-1) ?? first)
      : descendantsOf(part).some((item) => item.type === 'Command' && isLookUp(item));
    const highestAnswer = mayBeNo ? 1 : 0;
    const answered = `assay_answered ${isPolled ? ANY : highestAnswer} ${this.plainLabel(part)}`;
    // As in a pipeline, what the reader leaves is taken, so that the writer ends with its own status.
    const [open, close] = part.text.startsWith('<') ? ['{', '; } | { cat 2>/dev/null || :; assay_drain; }'] : ['', ''];
    const isBackticks = part.text.startsWith('`');
    // In `$(<file)`, it is the substitution itself that reads.
    const reader = /^(\$\(|`)\s*<(?![<(])/.test(part.text) ? 'cat ' : '';
    this.insert(part.pos + (isBackticks ? 1 : 2), `${open} ( ${statements ? '' : 'set -o pipefail && '}${reader}`);
    this.list(statements ?? [], OUTPUT);
    this.insert(part.end - 1, `${isBackticks && /\s#/.test(part.text) ? '\n' : ' '}) || ${answered}${close}`);
  }

  /** Its statements, if they can be rewritten. */
  private statementsOf({ part: { script }, isEmbedded }: Substitution): readonly Statement[] | undefined {
    // Bash 3.2 would take our first closing brace for the parameter's, and in arithmetic 5.2 misreads our `case`.
    // With escapes in backticks, the positions are not ours.
    if (!script || isEmbedded || script.source !== undefined || script.errors?.length) return undefined;
    return this.hasHereDocument(script) ? undefined : script.commands;
  }

  /** Bash 5.2 prints a `$( )` out and parses it again, and loses a `;` that follows one. */
  private hasHereDocument({ pos, end }: SyntaxNode): boolean {
    return /(?<!<)<<-?\s*['"\\]?[A-Za-z_]/.test(this.source.slice(pos, end));
  }
}

const inSubshell = (context: StatusContext): StatusContext =>
  context.isCondition ? context : { ...context, onFailure: 'exit ' };
