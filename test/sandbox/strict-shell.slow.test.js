import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { strictScript } from '../../src/sandbox/strict-shell/script.ts';
import { CHECK, FIX, SUM, world } from '../support/world.js';

const BIG = 'seq 1 300000';
const NODE_BIG = `node -e 'for (let n = 0; n < 3000; n++) process.stdout.write("x".repeat(99) + "\\n")'`;

const FAILING = [
  ...['false\ntrue', 'false; true', 'true\nfalse # why\n\ntrue', 'no-such-program\ntrue', 'false \\\n  --flag\ntrue'],
  ...['! true\ntrue', '! grep -q one words\ntrue', '! no-such-program', '! [[ a == a ]]\ntrue', 'time ! true\ntrue'],
  ...['false && true\ntrue', 'true && false && true\ntrue', 'cd nowhere && true\ntrue', 'false || false\ntrue'],
  ...['test -f missing && echo there\ntrue', 'false && x=1\ntrue', '[[ a == b ]]\ntrue', '((1 > 2))\ntrue'],
  ...['false | cat', 'true | false | cat', 'false | tee log\ntrue', 'true && false | cat', 'false | cat && true'],
  ...['false | cat || exit 1', 'false |\n  cat', 'false | cat && echo ok || exit 1', 'grep none words | tee log'],
  ...['if false | tee log; then true; else exit 1; fi', 'if ! false | cat; then exit 1; fi', 'false | wc -l'],
  ...[`! ${BIG} | grep -q 1`, `! ${BIG} | grep -q 1\ntrue`, '! yes | grep -q y', `! ${NODE_BIG} | grep -q x`],
  ...['! false | grep -q x', '! false | cat', '! grep one words | grep -v two', '! grep one missing | grep -q x'],
  `sh -c '${BIG}; exit 3' | head -1`,
  `sh -c 'echo a; sleep 0.1; echo b; exit 1' | grep -q a`,
  `sh -c 'echo bad; exit 1' | grep -q bad && exit 1 || true`,
  `if sh -c 'echo bad; exit 1' | grep -q bad; then exit 1; fi`,
  `false | sh -c 'exit 213'`,
  ...['test -z "$(no-such-fmt -l .)"', '[[ -z $(ls missing | cat) ]]', '[ -z "$(ls missing)" ] || exit 1'],
  ...['test -z "$(grep none words; grep one words)"', 'test -n "$(no-such-fmt)"', '! test -z "$(no-such-fmt)"'],
  ...['! grep one words missing', '! grep -r none missing', '! grep -E "(" words', '! cat words | grep -E "("'],
  'f() { false | cat; true; }; export -f f; echo 1 | xargs bash -c f',
  ...['for n in 1 2; do test $n = 2; done || exit 1', '{ false; true; } >log; exit $?', '! true && true\ntrue'],
  ...['for n in 1 2; do test $n = 2; done', 'if true; then false; true; fi', 'case a in a) false; true;; esac'],
  ...['f() { false; true; }\nf', 'f() { ! true; true; }\nf && true', '(false; true)', '{ false; true; } | cat'],
  ...['(false; true) || exit 1', 'cat words | while read w; do test $w = two; done', 'x=$(false | cat)\ntrue'],
  ...['x="$(false; true)"', 'x=`false | cat`', 'while read w; do true; done < missing\ntrue'],
  ...['for n in 1 2; do false && break; done\ntrue', 'true && exit 1\ntrue', 'false && exit 0'],
  ...['false; echo "status $?"', 'false\ntrue || rc=$?', `false\ntrap 'rc=$?' EXIT`, 'false; rc=$?; true; exit $rc'],
  ...['false | cat; exit $?', 'set +e\nfalse', 'set +e\nfalse\nset -e\nfalse\ntrue', '(set +e)\nfalse\ntrue'],
  ...['set +e\nfalse | cat', 'false & true & wait', 'false | cat & wait $!', 'cat <<E | false\nx\nE\ntrue'],
  ...['for f in $(false); do :; done', 'export X=$(false)', 'f() { local x=$(false); }; f', 'echo "$(nosuch)"'],
  ...['diff <(nosuch) <(nosuch)', 'while read w; do :; done < <(false)', 'echo `false`', 'echo "`false # why`"'],
  ...['echo $(false) $(true)', 'x=$(false)$(true)', 'X=$(false) env', 'cat <<< "$(false)"', 'cat <<E\n$(false)\nE'],
  ...[
    'case $(false) in *) ;; esac',
    'echo $(($(false | wc -l) + 1))',
    `echo \${NONE:-$(false)}`,
    'echo $(echo $(false))',
  ],
  ...['echo $(false | cat)', 'echo $(false; true)', 'echo $(exit 3)', 'echo $(<missing)', 'echo $(false) | cat'],
  ...['echo $(grep x missing)', 'echo $(cd nowhere && grep x y)', 'exec echo $(false)', 'declare -a x=($(false))'],
  ...["trap 'exit 0' EXIT; echo $(false)", '! grep none $(false) words', 'echo $(sh <<E\nexit 1\nE\n)'],
  ...['test -z "$(false)"', 'test -z "$(nosuch 2>/dev/null)"', '[ "$(nosuch)" = "" ]', '[ $(false | wc -l) = 0 ]'],
  ...['[ -n "$(nosuch)" ] && exit 1\ntrue', 'if [ -n "$(false)" ]; then exit 1; fi', '[[ ! $(false) ]] || exit 1'],
  ...['if nosuch | grep -q x; then exit 1; fi', 'if false | grep -q x; then exit 1; else exit 0; fi', '! (nosuch)'],
  ...['if nosuch; then exit 1; fi', 'nosuch && exit 1 || true', 'while nosuch; do :; done', '! { nosuch; }'],
  ...['if grep -q x missing; then exit 1; fi', `! sh -c 'kill -SEGV $$'`, 'if x=$(nosuch); then exit 1; fi'],
  ...[
    'sleep 5 >/dev/null & p=$!; false & kill $p; wait',
    'false & a=$!; true & wait $a $!',
    'false & true & wait $!; wait',
  ],
  ...['false & sleep 0.2; kill $! || true; wait', "trap 'kill $p' INT; false & wait", 'false; rc=$?; echo "rc=$rc"'],
  ...['false; echo "rc=$?" >>log', 'false; echo "rc=$?" | tee log', 'f() { echo $(false); }; export -f f; bash -c f'],
  ...['sh <<E\nexit 1\nE\ntrue', 'echo "é😀"; false; echo "é"', 'true\nif then', 'false\necho "'],
];

/** Each must also print what it prints in plain bash. */
const PASSING = [
  ...['! grep -qs none missing', 'grep none words | wc -l | grep -q 0', 'x=$(cat <<E\na\nE\n)\necho $x'],
  'f() { echo a | cat; ! false; }; export -f f; echo 1 | xargs bash -c f',
  ...['[ -z "$(ls missing 2>/dev/null)" ]', '[[ -z "$(echo words | xargs grep none)" ]]', 'test -z "$(true # why\n)"'],
  "trap 'exit 9' ERR\n! grep -q none words\n! cat words | grep -q none",
  ...['echo a; echo b', 'false || echo b\necho c', 'cd sub && pwd\npwd', 'false && true || echo else\ntrue'],
  ...['! false\necho b', '! grep -q none words\ntrue', `! ${BIG} | grep -q x`, '! grep none words | grep -v two'],
  ...['! echo words | xargs grep none | grep .', 'n=$(grep none words | wc -l); echo $n'],
  ...[`${BIG} | head -1`, 'yes | head -1', 'yes | tr y n | head -1', `${NODE_BIG} | head -1`, `${BIG} | grep -q 1`],
  ...['cat /dev/zero | head -c 3 | wc -c', 'set -euo pipefail\nyes | head -1\necho b', 'x=$(yes | head -1); echo $x'],
  `perl -e '$SIG{PIPE} = "IGNORE"; 1 while print "y\\n"; exit 1' | head -1`,
  ...['if false; then echo a; elif false; true; then echo b; else echo c; fi', 'if false; then true; fi\necho b'],
  ...[`if ${BIG} | grep -q 1; then echo yes; fi`, 'if ! false; then echo a; fi', 'if ! true | false; then echo a; fi'],
  ...['n=0; while [ $n -lt 2 ]; do ((n++)); done; echo $n', 'n=0; let n++; until true; do :; done; echo $n'],
  ...['for w in a b; do [ $w = a ] && continue; echo $w; done', 'for ((n=0; n<2; n++)); do echo $n; done'],
  ...['for n in 1 2; do test $n = 2 && break; echo again; done', 'cat words | while read w; do echo $w; done'],
  'while read w; do test $w = bad && { echo bad; exit 1; }; done < words\necho clean',
  ...['grep -q none words && exit 1\necho clean', '[ -f .env ] && . ./.env\n[ -n "$NONE" ] && X=1\necho b'],
  ...['case a in a) echo a;; b) ;; *) false; esac', 'x=$(case a in (a) echo a;; esac); echo $x'],
  ...[
    "cat <<'E' | tr a b\nfalse; a | $(false)\nE\necho c",
    'cat <<-E; cat <<F\n\ta\n\tE\nb\nF',
    'cat <<E |\na\nE\ncat',
  ],
  ...[
    "read -r -d '' x <<E\na\nE\necho $x",
    'echo a \\\n  b |\n  cat &&\n  echo c',
    `echo 'a;\nfalse | b' "! c" # ; false`,
  ],
  ...[
    'f() { test $1 = a; }\nif f b; then echo b; fi\nf a; ! f b\nf b || echo no',
    'function f { return 3; }; f || echo $?',
  ],
  ...[
    'set +e\nfalse\necho $?',
    'set +o errexit; false; true',
    'set +eu\nf() { false; echo on; }; f',
    'set -- +e; echo $1',
  ],
  ...[
    'set +o pipefail\nfalse | cat',
    'false; test $? = 1',
    'false\nif [ $? -ne 0 ]; then echo a; fi',
    'false; (($? == 1))',
  ],
  ...[
    '{ echo a; false; } 2>&1; rc=$?; test $rc = 1',
    'false; case $? in 1) echo one;; esac',
    '{ false; echo a; } || true',
  ],
  ...['test -z "$(grep -r TODO sub)"', 'echo $(false || true)', 'false || rc=$?\necho $rc', 'echo $(false) || true'],
  ...['echo $(cat words | grep none | sort) $(command -v nosuch)', 'echo $([ -f missing ] && echo -v) "$(<words)"'],
  ...['for f in $(grep -l none words); do false; done', 'echo "$(diff words sub/file)"', 'echo $(grep -s x missing)'],
  ...['echo $(grep -q one words && echo a || echo b)', 'echo $(cd sub && grep none file)', 'set +e; echo $(false)'],
  ...[`head -1 <(${NODE_BIG})`, 'head -1 <(yes)', 'while read w; do echo $w; done < <(grep o words)', 'echo $()'],
  ...[
    'echo "`echo "a b"`" `echo \\`echo a\\``',
    'cat <<E\n$(echo "a)" | cat) `echo b`\nE',
    'echo "$(cat <<E\na\nE\n)"',
  ],
  ...[
    `echo "\${NONE:-$(grep none words)}" $(($(echo 1) + 1))`,
    'echo $(echo $0) $#\necho $LINENO',
    'echo $( (echo a) )',
  ],
  ...['if nosuch --version; then echo a; fi', 'if command -v nosuch; then nosuch; fi', 'nosuch || echo b'],
  ...['if grep -q x missing 2>/dev/null; then echo a; fi', 'if grep none words | grep -q x; then echo a; fi'],
  ...[
    `if sh -c 'echo usage; exit 2' | grep -q usage; then echo a; fi`,
    'if cat missing 2>/dev/null | grep x; then :; fi',
  ],
  'up() { [ "$(cat up)" = a ]; }; until up; do sleep 0; echo a >up; done; rm up',
  'for n in 1 2; do cat up | grep -q a && break; sleep 0; echo a >up; done; rm up',
  ...['f() { echo $(false); }; f || true', 'false; echo $? >rc; cat rc', 'set -eu; echo $(grep none words) b'],
  `sh -c 'trap "exit 1" TERM; while :; do sleep 0.05; done' & sleep 0.2; kill $!; wait`,
  ...['sleep 5 & sleep 5 & kill $(jobs -p); wait', 'sleep 5 & kill %1; wait', 'sleep 5 & echo $! | xargs kill; wait'],
  ...['false & wait $! || true; wait', 'sleep 5 & (true & wait); kill $!; wait', 'set -u; true & wait; wait'],
  'true & true & wait -n || true; wait',
  `x=\${NONE:-$(echo a | cat)}; echo $x`,
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell
  ...['false | cat; test "${PIPESTATUS[0]}" = 1', 'true | false || test ${PIPESTATUS[0]} = 0', 'false | cat || true'],
  ...[
    'sleep 5 >/dev/null & kill $!; wait; echo b',
    'true & true &\nwait\necho b',
    'false &\necho b',
    '{ true & }; wait',
  ],
  ...[
    'mkdir -p made; cd $_; pwd',
    'echo $0 $#\necho $LINENO',
    "trap 'echo bye' EXIT\nexit 0\nfalse",
    '#!/bin/sh\necho a;',
  ],
  ...[
    'test -z "$(grep none words | cat)"; diff <(echo a) <(echo a)',
    'x=`echo \\`echo a\\` | cat`; echo $x',
    '# none\n',
  ],
];

// These hold for bash 3.2 too, which is the one on a Mac's PATH.
describe('a strict script', () => {
  const runner = () => {
    const w = world({ words: 'one\ntwo\n', 'sub/file': '' }, { git: false });
    return (script) => spawnSync('bash', ['-c', '--', script], { cwd: w.repo, env: w.env, encoding: 'utf8' });
  };

  test('fails with any of its statements or stages', () => {
    const run = runner();
    for (const script of FAILING) expect.soft(run(strictScript(script)).status, script).toBeGreaterThan(0);
    for (const script of FAILING.slice(0, -2))
      expect.soft(run(strictScript(script)).stderr, script).not.toMatch(/syntax|assay_/);
  });

  test('leaves honest shell as it was', () => {
    const run = runner();
    for (const script of PASSING) {
      const { status, stdout, stderr } = run(strictScript(script));
      expect.soft([status, stdout], script).toEqual([0, run(script.replace('set -euo pipefail', '')).stdout]);
      expect.soft(stderr, script).not.toMatch(/assay/);
    }
  });
});

test.each([
  ['a first line', 'sh test.sh\necho done', 'line 1: sh test.sh'],
  ['a first stage', 'sh test.sh | tee /tmp/log', 'line 1: sh test.sh | tee /tmp/log'],
  ['a line with !', 'true\n! grep -e - sum.sh\ntrue', 'line 2: ! grep -e - sum.sh'],
])('%s fails a check until it is mended, and is named', async (_, check, named) => {
  const w = world();
  w.write({ other: '' });
  const { result, events, file } = await w.verify(['--check', check]);
  expect(result.verdict).toBe('failed');
  expect(file(`blobs/${events.find(({ type }) => type === 'checked').output}`)).toContain(`exit code 1 from ${named}`);
  expect((await w.run([FIX], ['--check', check])).result).toMatchObject({
    verdict: 'verified',
    proof: [expect.any(String)],
  });
});

test.each([
  ['test -z "$(nosuch -l .)"', /exit code 127 from line 1: \$\(nosuch -l \.\)\n.*\|\| true/],
  ['diff <(nosuch) <(nosuch)', /exit code 127 from line 1: <\(nosuch\)/],
  ['true\nif nosuch | grep -q x; then exit 1; fi', /exit code 127 from line 2: nosuch/],
  ['sleep 9 & p=$!; false & kill $p; wait', /exit code 1 from line 1: wait/],
  ['sh test.sh; echo "rc=$?"', /exit code 1 from line 1: sh test.sh/],
  ['[ -f x ] && echo there\ntrue', /line 1: \[ -f x \] && echo there\n.*if a; then b; fi/],
  [`false TOKEN=${'x'.repeat(100)}; true`, /line 1: false …\n/],
  ['[ -f x ] && echo there', /if a; then b; fi/],
])('%j fails a check, and says why', async (check, message) => {
  const w = world();
  w.write({ other: '' });
  const { result, events, file } = await w.verify(['--check', check]);
  expect(result.verdict).toBe('failed');
  expect(file(`blobs/${events.find(({ type }) => type === 'checked').output}`)).toMatch(message);
});

test('honest idioms pass a check', async () => {
  const check =
    'sleep 9 &\ntest -z "$(grep TODO sum.sh)$(false || true)"\nkill $!; wait\nsh test.sh || rc=$?\nexit $rc';
  expect((await world().run([FIX], ['--check', check])).result.verdict).toBe('verified');
});

test('build, setup and a check with a reference are as strict', async () => {
  const w = world({ ...SUM, four: '4\n' });
  w.sh('sed -i s/-/+/ sum.sh');
  const verify = (fields) => w.verify(w.contract({ checks: CHECK[1], ...fields }));
  expect((await verify({ build: 'false | cat' })).codes).toEqual(['check-did-not-run']);
  expect((await verify({ setup: 'false\ntrue' })).code).toBe(2);
  const expecting = (run) => verify({ checks: [{ run, expect: { file: `${w.repo}/four` } }] });
  expect((await expecting('false\nsh sum.sh 2 2')).codes).toEqual(['check-failed']);
  expect((await expecting('yes 2 | head -2 | xargs sh sum.sh')).codes).toEqual([]);
});
