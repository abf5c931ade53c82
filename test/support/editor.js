// A session, driven as an editor drives it.
import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { onTestFinished } from 'vitest';
import { CHECK } from './world.js';

const { agent, client } = acp.methods;

export async function editor(w, url, args = CHECK, { id, env } = {}) {
  const all = ['acp', '-m', 'openai-compatible/test', '--base-url', url, ...args];
  const child = spawn(process.execPath, [w.binary, ...all], { cwd: w.root, env: { ...w.env, ...env }, ...w.user });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = new Promise((done) => child.on('close', done));
  const e = { said: '', stderr: '' };
  child.stderr.on('data', (text) => (e.stderr += text));
  const { agent: peer } = acp
    .client({ name: 'test' })
    .onNotification(client.session.update, ({ params: { update } }) => {
      if (update.sessionUpdate === 'agent_message_chunk') e.said += update.content.text;
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await peer.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
  const where = { cwd: w.repo, mcpServers: [] };
  if (id) await peer.request(agent.session.load, { sessionId: id, ...where });
  const sessionId = id ?? (await peer.request(agent.session.new, where)).sessionId;
  const prompt = (text) => peer.request(agent.session.prompt, { sessionId, prompt: [{ type: 'text', text }] });
  return Object.assign(e, {
    id: sessionId,
    prompt,
    verdict: async (text) => (await prompt(text))._meta?.assay.verdict,
    cancel: () => peer.notify(agent.session.cancel, { sessionId }),
    shut: () => peer.request(agent.session.close, { sessionId }),
    close: () => child.stdin.end() && ended,
    kill: () => child.kill('SIGKILL') && ended,
  });
}
