import { changedTools as changedPins, dropPins } from '../../../agent/mcp/pins.ts';
import { projectGrants, vetAllow } from '../../../config/allow.ts';
import { readUserConfig } from '../../../config/files/sources.ts';
import { locate, type Places } from '../../../config/places.ts';
import { type Project, readProject } from '../../../config/project-settings.ts';
import { revokeTrust, saveTrust } from '../../../config/trust.ts';
import { type Block, listOf, renderText, section } from '../../../report/blocks.ts';
import { type Allow, describeAllow } from '../../../schema/access.ts';
import { canAsk, prompt } from '../approval.ts';
import { type Args, atMostOne } from '../args.ts';
import { print, printJson, tell, textStyle } from '../output.ts';

export async function trust(args: Args): Promise<number> {
  const mode = atMostOne(args, ['dry-run', 'revoke', 'yes']);
  const { powers, scripts, standing, grants, changedTools, notices, ...project } = await reviewTrust(
    locate(process.cwd(), process.env),
  );
  notices.forEach(tell);
  const conclude = (trusted: boolean, words: string): number => {
    if (args.has('json')) printJson({ version: 1, trusted, enables: powers, scripts, grants, changedTools });
    else print(`${words}\n`);
    return 0;
  };
  if (mode === 'revoke') {
    project.revoke();
    return conclude(false, "The project's settings are no longer trusted, and what you granted it is withdrawn.");
  }
  const list = (items: string[]): Block[] => (items.length > 0 ? [listOf(items)] : []);
  const blocks = [
    ...Object.entries(powers).flatMap(([name, value]) =>
      section(`Enables ${name}`, { verbatim: JSON.stringify(value, null, 2) }),
    ),
    ...section('Runs these files, which are pinned too. A hook runs with all of your access', ...list(scripts)),
    ...section('Accepts these MCP tools, whose definitions have changed', ...list(changedTools)),
    ...section('Granted earlier, for this project', ...list(describeAllow(grants))),
  ];
  if (!args.has('json') && blocks.length > 0) print(`${renderText(blocks, textStyle()).trimStart()}\n`);
  const [hasPowers, hasChanges] = [Object.keys(powers).length > 0, changedTools.length > 0];
  if (!hasPowers && !hasChanges) return conclude(false, "Nothing in the project's settings needs trust.");
  if (standing === 'trusted' && !hasChanges)
    return conclude(true, 'This is trusted already. `assay trust --revoke` ends that.');
  const isAgreed =
    mode === 'yes' ||
    (!mode && !args.has('json') && (!canAsk() || /^y(es)?$/.test(await prompt('Trust this? [y/N] '))));
  if (!isAgreed)
    return conclude(
      standing === 'trusted',
      standing === 'trusted' ? 'Those tools are still withheld.' : 'This is not trusted.',
    );
  project.accept();
  const accepted = hasChanges ? 'The changed MCP tools are accepted, and will be pinned at their next use. ' : '';
  return conclude(hasPowers, `${accepted}${hasPowers ? 'Trusted, until any of it changes.' : ''}`.trim());
}

/** What is pinned is what was read here, and so what the person was shown. */
export async function reviewTrust(
  places: Places,
): Promise<Project & { grants: Allow; changedTools: string[]; accept(): void; revoke(): void }> {
  const project = await readProject(places, await readUserConfig(places), true);
  vetAllow(project.settings.allow ?? {}, places);
  const pin = project.pin();
  const changedTools = changedPins(places.toolPins);
  return {
    ...project,
    changedTools,
    grants: projectGrants(places),
    accept() {
      if (Object.keys(project.powers).length > 0) saveTrust(places, pin);
      dropPins(places.toolPins, changedTools);
    },
    revoke: () => revokeTrust(places),
  };
}
