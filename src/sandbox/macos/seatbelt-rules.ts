// assay's part of a Seatbelt profile: files, sockets and devices. Of the rules for one operation, the last that matches wins.
// sandbox-runtime's own file rules would take a name such as `app/[id]` for a glob.

import { isInside } from '../../util/paths.ts';

/** Real paths, as the kernel matches those. Each list outranks the ones before it. */
export interface SeatbeltAccess {
  /** Where people's files are. */
  denied: string[];
  /** Toolchains, stores and grants. */
  granted: { read: string[]; write: string[] };
  /** The checkout and assay's own folders, which stay closed even inside a granted one. */
  alwaysDenied: string[];
  own: { read: string[]; write: string[] };
  /** Inside `own.write`: what must not change, and what must not be read either. */
  frozen: string[];
  hidden: string[];
  sockets: string[];
  hasHosts: boolean;
}

const PSEUDO_TERMINAL = '(regex #"^/dev/ttys[0-9]+$")';

const FIXED = [
  // Programs resolve their paths one name at a time.
  '(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))',
  '(allow file-write* (subpath "/dev/fd") (literal "/dev/stdout") (literal "/dev/stderr"))',
  '(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/dtracehelper"))',
  // Terminals that the sandbox opens itself carry this extension. The person's own do not.
  '(allow pseudo-tty)',
  '(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))',
  `(deny file-read-data ${PSEUDO_TERMINAL})`,
  `(allow file-read-data file-write* (require-all ${PSEUDO_TERMINAL} (extension "com.apple.sandbox.pty")))`,
  `(allow file-ioctl ${PSEUDO_TERMINAL})`,
  // bash 3.2 keeps a here-document there, whatever TMPDIR says.
  '(allow file-write-data (literal "/private/var/tmp"))',
  '(allow file-read* file-write* (regex #"^/private/var/tmp/sh-thd[^/]*$"))',
  // For the JVM, and for programs that size themselves to the machine. Not all of `kern`, which has other processes' variables.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name "kern.boottime") (sysctl-name "kern.hv_vmm_present")',
  '  (sysctl-name "kern.ipc.somaxconn") (sysctl-name "sysctl.proc_translated") (sysctl-name "vm.swapusage"))',
  '(allow system-socket (socket-domain AF_UNIX))',
];

/** With no filter, a rule would hold for everything. */
const rule = (head: string, filters: string[]): string[] =>
  filters.length > 0 ? [`(${head}\n  ${[...new Set(filters)].join('\n  ')})`] : [];
const subpath = (path: string): string => `(subpath ${JSON.stringify(path)})`;
const literal = (path: string): string => `(literal ${JSON.stringify(path)})`;

const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));

export function seatbeltRules({
  denied,
  granted,
  alwaysDenied,
  own,
  frozen,
  hidden,
  sockets,
  hasHosts,
}: SeatbeltAccess): string {
  const writable = [...granted.write, ...own.write];
  // Rules go by path, so moving a folder would take what it holds out from under them.
  const pinned = [...alwaysDenied, ...frozen, ...hidden]
    .flatMap(foldersAbove)
    .filter((folder) => writable.some((top) => isInside(folder, top)));
  return [
    ...rule('deny file-read*', denied.map(subpath)),
    ...rule('allow file-read*', [...granted.read, ...granted.write].map(subpath)),
    ...rule('allow file-write*', granted.write.map(subpath)),
    ...rule('deny file-read*', alwaysDenied.map(subpath)),
    ...rule('deny file-write*', alwaysDenied.map(subpath)),
    ...rule('allow file-read*', [...own.read, ...own.write].map(subpath)),
    ...rule('allow file-write*', own.write.map(subpath)),
    ...rule('deny file-read*', hidden.map(subpath)),
    ...rule('deny file-write*', [...frozen, ...hidden].map(subpath)),
    // Nor may a link take the place of a folder that assay reads from outside.
    ...rule('deny file-write-unlink', [...own.write, ...pinned].map(literal)),
    ...FIXED,
    ...rule(
      'allow network-bind',
      sockets.map((path) => `(local unix-socket ${subpath(path)})`),
    ),
    ...rule(
      'allow network-outbound',
      sockets.map((path) => `(remote unix-socket ${subpath(path)})`),
    ),
    // Go and pip have the system check a host's certificate.
    ...rule('allow mach-lookup', hasHosts ? ['(global-name "com.apple.trustd.agent")'] : []),
  ].join('\n');
}
