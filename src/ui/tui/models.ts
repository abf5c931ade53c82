// Choosing a model: at the first start, and by `/model`.

import { saveModel } from '../../config/default-model.ts';
import { availableModels } from '../../models/available.ts';
import { SetupError } from '../../util/errors.ts';
import { oneLine } from '../../util/text.ts';
import type { App } from './app.ts';

const BY_NAME = '';
const HOW =
  'Name one as /model PROVIDER/ID, such as /model ollama/qwen3-coder, or with its address, as /model openai-compatible/ID http://127.0.0.1:8080/v1. A hosted one needs its key in the environment, such as ANTHROPIC_API_KEY or OPENAI_API_KEY.';

export async function chooseModel(app: App, rest: string): Promise<void> {
  const [named, baseUrl, extra] = rest.split(/\s+/);
  if (extra) throw new SetupError(HOW);
  let name = named;
  if (!name) {
    const found = await availableModels(process.env);
    if (found.length === 0)
      return app.say(
        `No local model server answers, and no provider's key is set. ${HOW} \`assay demo\` needs no model.`,
      );
    const choices = found.map(({ name, where }) => ({ label: oneLine(name), value: name, detail: where }));
    name = await app.console.choose('Choose a model', [...choices, { label: 'Another, by name', value: BY_NAME }]);
    if (name === undefined) return;
    // A key says which provider, and not which of its models.
    if (name === BY_NAME || name.endsWith('/')) {
      app.say(name === BY_NAME ? HOW : "Type the model's id after it.");
      return app.console.draft(`/model ${name}`);
    }
  }
  const isFirst = app.model === undefined;
  await app.useModel(name, baseUrl);
  app.say(`The model is ${name}. ${isFirst ? await saveModel(app.places, name, baseUrl) : ''}`);
}
