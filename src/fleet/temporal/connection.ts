// Finding Temporal's packages, and reaching its server as its own variables say.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Connection } from '@temporalio/client';
import type { QueueAddress } from '../../schema/children.ts';
import { codeOf, messageOf, SetupError } from '../../util/errors.ts';
import { shellQuote } from '../../util/text.ts';

/** The build fills this in from package.json. */
declare const TEMPORAL_PACKAGES: string;

function installCommand(): string {
  const root = dirname(dirname(fileURLToPath(import.meta.url)));
  const [, project] = /^(.*?)\/node_modules\//.exec(root) ?? [];
  // Without --save-dev, npm leaves out an optional peer of the package that it is in.
  if (!project) return `npm install --save-dev --no-save --prefix ${shellQuote(root)} ${TEMPORAL_PACKAGES}`;
  const isGlobal = !existsSync(join(project, 'package.json'));
  return `npm install ${isGlobal ? '--global ' : ''}--prefix ${shellQuote(isGlobal ? dirname(project) : project)} ${TEMPORAL_PACKAGES}`;
}

export function explainMissing(error: unknown): never {
  if (!codeOf(error)?.endsWith('MODULE_NOT_FOUND')) throw error;
  throw new SetupError(
    `Temporal's packages are an optional install, of about 275 MB. Add them:\n  ${installCommand()}`,
  );
}

export function connectionOptions(address: string, env: NodeJS.ProcessEnv): object {
  const pem = (name: string): Buffer | undefined => {
    const [data, path] = [env[`TEMPORAL_TLS_${name}_DATA`], env[`TEMPORAL_TLS_${name}_PATH`]];
    if (path && !existsSync(path)) throw new SetupError(`TEMPORAL_TLS_${name}_PATH names ${path}, which is not there.`);
    if (data) return Buffer.from(data);
    return path ? readFileSync(path) : undefined;
  };
  const [crt, key, serverRootCACertificate] = ['CLIENT_CERT', 'CLIENT_KEY', 'SERVER_CA_CERT'].map(pem);
  if (!crt !== !key) throw new SetupError('Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.');
  const [apiKey, serverNameOverride] = [env.TEMPORAL_API_KEY || undefined, env.TEMPORAL_TLS_SERVER_NAME || undefined];
  // Only a plain "no" sends a key in the clear.
  const isSecure =
    !/^(0|false)$/i.test(env.TEMPORAL_TLS ?? '') &&
    (env.TEMPORAL_TLS || apiKey || crt || serverRootCACertificate || serverNameOverride);
  const tls = { serverRootCACertificate, serverNameOverride, clientCertPair: crt && { crt, key } };
  return { address, apiKey, tls: isSecure ? tls : false };
}

/** The SDK wraps what happened in several errors of its own. */
export const rootCause = (error: unknown): string =>
  error instanceof Error && error.cause ? rootCause(error.cause) : messageOf(error);

export async function connect({ address, namespace }: QueueAddress, env: NodeJS.ProcessEnv): Promise<Connection> {
  const { Connection } = await import('@temporalio/client').catch(explainMissing);
  const options = connectionOptions(address, env);
  let connection: Connection | undefined;
  try {
    connection = await Connection.connect({ ...options, connectTimeout: '5 seconds' });
    await connection.workflowService.describeNamespace({ namespace });
    return connection;
  } catch (error) {
    await connection?.close();
    throw new SetupError(
      `The Temporal server at ${address} cannot be used: ${rootCause(error)}\nCheck that it is running, and --namespace. If it needs them, set TEMPORAL_API_KEY or TEMPORAL_TLS and TEMPORAL_TLS_*.`,
    );
  }
}
