// Preloaded into assay on Linux. It takes its macOS branch, and meets a Mac's programs and its limits on a socket's address.
// This shows faults of paths and of logic, and none of the kernel's.
const childProcess = require('node:child_process');
const { appendFileSync } = require('node:fs');
const Module = require('node:module');
const net = require('node:net');

const { MAC_ROOT, MAC_EXECUTOR } = process.env;
const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
const LONGEST_ADDRESS = 103;

Object.defineProperty(process, 'platform', { value: 'darwin' });
// With MAC_EXECUTOR, the executor gets this too.
if (MAC_ROOT) delete process.env.NODE_OPTIONS;

const { execFileSync, spawn } = childProcess;
childProcess.execFileSync = (file, ...rest) => {
  if (file === SANDBOX_EXEC) return Buffer.alloc(0);
  if (file === '/usr/bin/getconf') return `${MAC_ROOT}/folders/0/\n`;
  return execFileSync(file, ...rest);
};
childProcess.spawn = (file, args, ...rest) => {
  if (file === '/bin/cp' && args[0] === '-cRp') {
    appendFileSync(`${MAC_ROOT}/cloned`, `${args[1]}\n`);
    return spawn(file, ['-Rp', ...args.slice(1)], ...rest);
  }
  const options = MAC_EXECUTOR ? `env NODE_OPTIONS=--require=${__filename} ` : '';
  const standIn = `${options}${process.execPath} ${__dirname}/sandbox-exec.cjs`;
  return spawn(file, args?.map?.((word) => word.replace(SANDBOX_EXEC, standIn)) ?? args, ...rest);
};

function checkAddress(path) {
  if (typeof path === 'string' && (Buffer.byteLength(path) > LONGEST_ADDRESS || path.startsWith('/proc/')))
    throw new Error(`A Mac has no socket at ${path}`);
}
const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (address, ...rest) {
  checkAddress(address);
  return listen.call(this, address, ...rest);
};
const { connect } = net;
net.connect = (address, ...rest) => {
  checkAddress(address?.path ?? address);
  return connect(address, ...rest);
};

// ripgrep's package is chosen by platform.
const resolve = Module._resolveFilename;
Module._resolveFilename = (name, ...rest) =>
  resolve.call(Module, name.replace('ripgrep-darwin', 'ripgrep-linux'), ...rest);
Module.syncBuiltinESMExports();
