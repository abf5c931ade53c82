// Finds what the runners of one check reported: through assay's hooks, in files that they wrote, or in their output.

import type { ExecResult, Sandbox } from '../../sandbox/sandbox.ts';
import type { TestRow, TestStatus } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf } from '../../util/errors.ts';
import { count, decodeLeniently, plainText, shellQuote } from '../../util/text.ts';
import { filesWritten, reportsFolder } from '../artifacts.ts';
import { readCargo } from './cargo.ts';
import { readCtest } from './ctest.ts';
import { readGo } from './go.ts';
import { readHooked } from './hooked.ts';
import type { Report } from './report.ts';

const KEPT_BY_HOOKS: Record<string, (text: string) => Report | undefined> = {
  json: readHooked,
  go: readGo,
  cargo: readCargo,
  ctest: readCtest,
};
const BUILD_TOOL_REPORT = /\/(surefire-reports|failsafe-reports|test-results)\/(.*\/)?TEST-[^/]*\.xml$/;
const NAMED_AS_REPORT = /(^|\/)(TEST-|[^/]*(junit|report|results?))[^/]*\.xml$/i;
/** Where a build copies the tests' own data, and where tests keep temporary files. */
const NOT_REPORTS = /\/(test-classes|classes|resources|fixtures|testdata|pytest-of-[^/]*|Testing)\//;

export async function collectReports(sandbox: Sandbox, result: ExecResult, signal: AbortSignal): Promise<Report[]> {
  const folder = reportsFolder(sandbox);
  const made = await filesWritten(sandbox, ['.', sandbox.tmp], ['xml', 'tap', ...Object.keys(KEPT_BY_HOOKS)], signal);
  const read = async (paths: string[], parse: (text: string, path: string) => Promise<Report[]>): Promise<Report[]> => {
    const unread = (fault: string): Report[] => [{ runner: 'test', tests: [], fault }];
    if (paths.length > LIMITS.reportFiles) return unread(`has more than ${count(LIMITS.reportFiles, 'file')}`);
    const reports: Report[][] = [];
    for (const path of paths) {
      const entry = await sandbox.read(path).catch((error) => messageOf(error).replace(/\. Use bash.*|\.$/, ''));
      if (typeof entry === 'string') {
        const head = await sandbox.exec(`head -c 10000 ${shellQuote(path)}`, { timeout: 60, signal });
        if (!path.endsWith('.xml') || isJunit(head.output.toString(), path))
          reports.push(unread(`is unusable. ${entry}`));
      } else if (entry.kind === 'file') reports.push(await parse(plainText(await decodeLeniently(entry.bytes)), path));
    }
    return reports.flat();
  };

  const hooked = await read(
    made.filter((path) => path.startsWith(`${folder}/`)),
    async (text, path) => [KEPT_BY_HOOKS[path.split('.').at(-1) ?? '']?.(text) ?? []].flat(),
  );
  // Beside a runner that has reported, another file is a copy of its report, or something that its tests made.
  const isReport = (path: string): boolean =>
    hooked.length > 0 ? BUILD_TOOL_REPORT.test(path) : /\.(xml|tap)$/.test(path) && !NOT_REPORTS.test(path);
  const candidates = made.filter(isReport);
  const ofBuildTools = candidates.filter((path) => BUILD_TOOL_REPORT.test(path));
  const written = await read(ofBuildTools.length > 0 ? ofBuildTools : candidates, readFile);
  const reports = [...hooked, ...written];
  const printed = await readOutput(plainText(result.output.toString()), reports);
  if (printed.length > 0 && result.dropped > 0)
    return [{ runner: 'test', tests: [], fault: 'is too long to be kept whole. Write it to a .xml or .tap file' }];
  return [...reports, ...printed];
}

/** One that is cut off before its first element can be told only by its name. */
function isJunit(text: string, path: string): boolean {
  const root = /<(\w+)[\s/>]/.exec(text.slice(0, 10_000).replace(/<!--.*?-->/gs, ''))?.[1];
  return root ? root.startsWith('testsuite') : NAMED_AS_REPORT.test(path);
}

async function readFile(text: string, path: string): Promise<Report[]> {
  if (path.endsWith('.tap')) return (await import('./tap.ts')).readTap(text);
  if (!isJunit(text, path)) return [];
  return [(await import('./junit.ts')).readJunit(text, path.replace(/^\.\//, '')) ?? []].flat();
}

async function readOutput(text: string, known: Report[]): Promise<Report[]> {
  if (known.length > 0) {
    if (!/^1\.\.\d/m.test(text) || known.some(({ runner }) => runner === 'TAP')) return [];
    return (await import('./tap.ts')).readTap(text, true);
  }
  // These two were started by their full paths, past the shims.
  const direct = [readCargo(text) ?? [], readCtest(text) ?? []].flat();
  if (direct.length > 0) return direct;
  if (/^(TAP version \d|1\.\.\d|(not )?ok (\d|- ))/m.test(text)) return (await import('./tap.ts')).readTap(text);
  const start = /^(<\?xml[^>]{0,200}>\s*)?<(testsuites?)\b/m.exec(text);
  if (!start) return [];
  const end = text.lastIndexOf(`</${start[2]}>`);
  const xml = end < 0 ? text.slice(start.index) : text.slice(start.index, end + `</${start[2]}>`.length);
  return readFile(xml, 'its output');
}

const ORDER: TestStatus[] = ['passed', 'skipped', 'failed', 'broken'];

/** Ids that hold from one sandbox to the next. Those that repeat are numbered, passes first, whatever order they ran in. */
export function identify(reports: Report[], root: string): TestRow[] {
  const seen = new Map<string, number>();
  return reports
    .flatMap(({ tests }) => tests)
    .sort(([, a], [, b]) => ORDER.indexOf(a) - ORDER.indexOf(b))
    .map(([name, status]) => {
      const id = name.replaceAll(`${root}/`, '').replace(/\b0x[0-9a-f]{9,16}\b|(?<=\w@)[0-9a-f]{6,8}\b/g, '…');
      const nth = (seen.get(id) ?? 0) + 1;
      seen.set(id, nth);
      return [nth > 1 ? `${id} #${nth}` : id, status];
    });
}
