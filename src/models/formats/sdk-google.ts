// Gemini, from its own API or from Vertex.

import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { SetupError } from '../../util/errors.ts';
import { googleProject } from '../providers.ts';
import { type Connect, noCredentials, type Sdk } from './sdk.ts';

/** Gemini knows only some of JSON Schema's keywords. This one says nothing: every name is a string. */
const withoutPropertyNames = (schema: object): unknown =>
  JSON.parse(JSON.stringify(schema, (key, value) => (key === 'propertyNames' ? undefined : value)));

/** The package sends OpenAPI's subset, in which Gemini refuses an object with no listed properties. */
const amend: Sdk['amend'] = (body, tools) => {
  if (tools.length === 0) return body;
  const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
    ...tool,
    parametersJsonSchema: withoutPropertyNames(parameters),
  }));
  return JSON.stringify({ ...JSON.parse(body), tools: [{ functionDeclarations }] });
};

export const connect: Connect = async ({ provider, id, baseUrl: baseURL, key: apiKey = '' }, env) => {
  if (provider === 'google')
    return { amend, model: (fetch) => createGoogleGenerativeAI({ baseURL, apiKey, fetch })(id) };

  const { createVertex } = await import('@ai-sdk/google-vertex');
  if (apiKey) return { amend, model: (fetch) => createVertex({ baseURL, apiKey, fetch })(id) };
  const project = googleProject(env);
  if (!project)
    throw new SetupError('GOOGLE_CLOUD_PROJECT is not set. Set it to your project, or set GOOGLE_VERTEX_API_KEY.');
  const { GoogleAuth } = (await import('google-auth-library')).default;
  // One client for the run, so that its token is kept.
  const authClient = await new GoogleAuth({
    projectId: project,
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
  })
    .getClient()
    .catch(
      noCredentials(
        'Google',
        'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_VERTEX_API_KEY.',
      ),
    );
  // The package asks for a location, though the address already holds it.
  const settings = { baseURL, apiKey, project, location: 'global', googleAuthOptions: { authClient } };
  return { amend, model: (fetch) => createVertex({ ...settings, fetch })(id) };
};
