// What a definition looks like, in ripgrep's syntax. A pattern starts at its line's start, and captures only the name.

const r = String.raw;
const N = r`([A-Za-z_$\x80-\xff][\w$\x80-\xff]*)`;
const MODIFIER = r`(?:(?:public|protected|private|internal|static|final|abstract|sealed|override|virtual|async|suspend|inline|open|data|partial|readonly|default|const)\s+)`;
const TOP = r`(?:export\s+(?:default\s+)?)?(?:declare\s+)?`;
const PUB = r`(?:pub(?:\([^)]*\))?\s+)?`;

/** `hidden` matches the line of a definition that other files are not meant to use. */
type Language = [extensions: RegExp, patterns: string[], hidden?: RegExp];

// biome-ignore format: a table
export const LANGUAGES: Language[] = [
  [/\.([cm]?[jt]s|[jt]sx)$/, [
    r`\s*${TOP}(?:(?:async|abstract|const)\s+)?(?:function[\s*]+|(?:class|interface|enum|namespace)\s+)${N}\s*(?:[(<{]|extends|implements|$)`,
    r`(?:\s+export\s+|${TOP})(?:const|let|var|type)\s+${N}\s*[=:<]`,
    r`\s*(?:(?:module\.)?exports\.|[\w.]+\.prototype\.|module\.exports\s*=\s*(?:async\s+)?(?:function|class)\s+)${N}\s*(?:=[^=]|=$|[({]|extends)`,
    r`\s+${MODIFIER}*(?:[gs]et\s+|[*#])?${N}(?:<.*>)?\((?:[^()'"]|= *['"][^'"]*['"]|\([^()]*\))*\)(?::[^;]+)?\s*\{(?:.*\})?\s*$`,
    r`\s+(?:public|protected|private|static|async)\s+${MODIFIER}*${N}\(\s*$`,
    r`\s+${MODIFIER}*${N}\s*=\s*(?:async\s*)?\([^()]*\)(?::[^=]+)?\s*=>`,
  ], /^(const|let|var|type|interface)\s|^\s+(private\s|#)/],
  [/\.(py|pyi)$/, [r`\s*(?:class|(?:async\s+)?def)\s+${N}\s*[(:\[]`, r`([A-Z]\w+)\s*(?::[^=]+)?=`]],
  [/\.(go)$/, [r`(?:func\s+(?:\([^)]*\)\s*)?|(?:type|var|const)\s+)${N}`, r`\t${N}\s+(?:struct|interface)\s*\{`],
    /^(func( \(.*?\))?|type|var|const) [a-z]/],
  [/\.(rs)$/, [
    r`\s*${PUB}(?:(?:const|async|unsafe|extern(?:\s+"\w+")?)\s+)*(?:fn|struct|enum|union|trait|macro_rules!)\s+${N}`,
    r`${PUB}(?:type|const|static(?:\s+mut)?)\s+${N}`,
    r`(?:unsafe\s+)?impl(?:<.*?>)?\s+(?:.*\sfor\s+)?(?:\w+::)*${N}`,
  ], /^(?!\s*(pub|macro_rules)\b)/],
  [/\.(java|kt|kts|cs)$/, [
    r`\s*(?:@\w+\s+)*${MODIFIER}*(?:enum\s+class|class|@?interface|enum|record|struct|object|typealias)\s+${N}`,
    r`\s*${MODIFIER}*(?:operator\s+|infix\s+)?fun\s+(?:<.*?>\s*)?(?:[\w<>?, ]+\.)?${N}\s*\(`,
    r`\s*(?:@\w+\s+)*${MODIFIER}+[\w<>\[\],.?& ]*?${N}(?:<[\w, ]+>)?\s*(?:\(|\{\s*get\b)`,
    r`\s+(?:void|int|long|double|bool|boolean|string|[A-Z][\w.]*(?:<.*>)?)(?:\[\])?\s+${N}\(`,
  ], /\bprivate\s/],
  [/\.(c|h|cc|cpp|cxx|hh|hpp|hxx|cu)$/, [
    r`\s*(?:template\s*<.*>\s*)?(?:typedef\s+)?(?:enum\s+class|class|struct|union|enum)\s+(?:[A-Z_]+\s+)?${N}\s*(?:final\s*)?(?:\{|:[^:]|$)`,
    r`typedef\s[^(]*\(\s*\w*\s*\*\s*${N}`, r`(?:typedef\s[^(]*[\s*]|\}\s*)${N}\s*;`, r`#\s*define\s+${N}(?:\(|\s+\S)`,
    r`(?:[A-Z_]+\([^()]*\)[\s*]+|\w[\w:<>,*& \t]*[\s*&]|\w+::)(?:\w+::)*${N}\s*\(`, r`([a-z_]\w*)\s*\([^;]*$`,
    r`\s+(?:[\w:<>,]+[ *&]+)+${N}\([^;=]*\)\s*(?:(?:const|override|noexcept)\b|\{)`,
  ], /^static\s(?!inline)|^#\s*define/],
  [/\.(rb|rake)$/, [r`\s*(?:(?:class|module)\s+(?:\w+::)*|(?:private\s+)?def\s+(?:self\.)?)${N}`]],
  [/\.(sh|bash|zsh)$/, [r`\s*function\s+([\w:.-]+)`, r`\s*([\w:.-]+)\s*\(\)\s*(?:[{(]|$)`]],
  [/\.([fF](\d\d)?|for)$/, [
    r`(?i:\s*(?:(?:pure|impure|elemental|recursive|module|integer|real|double\s+precision|complex|logical|character|type)(?:\*\d+|\s*\(.*?\))?\s+)*(?:subroutine|function)\s+${N})`,
    r`(?i:\s*(?:(?:module|program|interface|type)\s+|type\s*(?:,.*)?::\s*)${N}\s*(?:!|$))`]],
  [/\.(R|r)$/, [r`([\w.]+)\s*(?:<-|=)\s*(?:function\s*\(|\\\(|(?:R6::)?R6Class|setRefClass|setClass)`, r`set(?:Generic|Class)\(\s*["']([\w.]+)`]],
  [/\.(jl)$/, [
    r`\s*(?:@\w+\s+)*(?:function|macro|(?:mutable\s+)?struct|(?:abstract|primitive)\s+type|module|const)\s+(?:\w+\.)*${N}`,
    r`(?:@\w+\s+)*(?:\w+\.)*${N}!?\(.*\)(?:\s+where\s.*?)?\s*=(?:\s|$)`]],
];
