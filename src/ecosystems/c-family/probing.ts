// Probes for C and C++. They include no header, which would come before the file's own feature macros.

import { BEFORE_COMMA, IN_BRACES, IN_LIST, isBareBody, isComputedSide, type Probing } from '../../syntax/probing.ts';
import { isWithin } from '../../syntax/statements.ts';
import { ancestor, type SyntaxNode } from '../../syntax/tree.ts';

const LISTS = /^(compound_statement|case_statement|labeled_statement|preproc_(if|ifdef|else|elif))$/;
const STATEMENT = /^(?!case_|labeled_)\w+_statement$|^(for_range_loop|declaration)$/;
const SYMBOL_PREFIX = process.platform === 'darwin' ? '_' : '';

const isConstant = (node: SyntaxNode): boolean =>
  node.kind === 'function' && node.children.some(({ text }) => /^const(expr|eval)$/.test(text));

/** The compiler works out an array's size, a label, a template's argument and the value of a static variable. */
const mayBeConstant = ({ type, field, parent, text }: SyntaxNode): boolean =>
  /^(array_declarator|template_argument_list|static_assert_declaration|enumerator)$/.test(type) ||
  (field === 'value' && parent?.kind === 'case') ||
  (type === 'declaration' && /^(static|const|constexpr)\b/.test(text));

/** Old C lets no statement come before a declaration, so there the probe is a declaration too. */
const isAmongDeclarations = ({ type, parent, start, source }: SyntaxNode): boolean =>
  type === 'declaration' &&
  source.language.name === 'c' &&
  parent?.named.every((other) => other.start > start || other.type === 'declaration') === true;

const isIncludeGuard = (node: SyntaxNode): boolean =>
  node.parent === node.source.root && /^#\s*ifndef\s+(\w+)\s+#\s*define\s+\1\b/.test(node.text);

export const probing: Probing = {
  slotOf(node) {
    const isSide = isComputedSide(node);
    if (!(isSide || STATEMENT.test(node.type)) || !ancestor(node, 'function') || isWithin(node, isConstant))
      return undefined;
    if (isSide) return isWithin(node, mayBeConstant) ? undefined : BEFORE_COMMA;
    if (isBareBody(node)) return IN_BRACES;
    return LISTS.test(node.parent?.type ?? '') ? IN_LIST : undefined;
  },
  isDeclaration: (node) => node.type === 'declaration' && !node.select('init_declarator'),
  probe({ name, group, index, path }, statement) {
    const fire = `(${group}[${index}] || (${group}[${index}] = 1, assay_close(assay_creat("${path}", 0600)) != 0))`;
    return isAmongDeclarations(statement) ? `int ${name} __attribute__((unused)) = ${fire}` : `(void)${fire}`;
  },
  support({ text }, probes) {
    const group = probes[0]?.group;
    const lines = [
      `#ifndef ${group}_declared`,
      `#define ${group}_declared`,
      '#ifndef assay_declared',
      '#define assay_declared',
      `extern int assay_creat(const char *, unsigned) __asm__("${SYMBOL_PREFIX}creat");`,
      `extern int assay_close(int) __asm__("${SYMBOL_PREFIX}close");`,
      '#endif',
      `__attribute__((weak)) char ${group}[${probes.length}];`,
      '#endif',
      '#line 1',
    ];
    return [{ at: text.startsWith('\uFEFF') ? 1 : 0, text: `${lines.join('\n')}\n` }];
  },
  emptying(definition, first) {
    const type = definition.select('type')?.text;
    const isVoid =
      type === undefined || (type === 'void' && definition.select('declarator')?.type === 'function_declarator');
    const value = first.source.language.name === 'c++' ? '{}' : '0';
    // The rest goes in a block of its own, where declarations may come first.
    const { start, end } = definition.part('body') ?? first;
    return [
      { at: start, text: `{ if (1) return ${isVoid ? '' : value}; ` },
      { at: end, text: ' }' },
    ];
  },
  // An `#if` holds its `#else` too, so its condition does not speak for all of it.
  buildConditionOf: (node) =>
    /^preproc_(if|ifdef|else|elif)$/.test(node.type) && !isIncludeGuard(node) ? '' : undefined,
  unreachable: /^(assert *\( *(0|false)\b|(__builtin_|std::)?unreachable *\(|abort *\()/i,
};
