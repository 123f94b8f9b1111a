// The user's own commands and grants for a repository.
import type { App } from "../app";
import { type Grant, grants, type OwnCommand, ownCommands } from "../repo-settings";
import { tell } from "../ui/messages";
import { confirm, input, pick } from "../ui/questions";
import { sentences } from "../ui/text";

export async function editCommand(app: App, repo: string, key: OwnCommand): Promise<void> {
  const { label, prompt } = ownCommands[key];
  const settings = await app.sidecar.request("showRepo", { repo });
  const command = await input(`${label} of ${app.repos.name(repo)}`, `${prompt} Leave it empty for none.`, {
    value: settings[key],
  });
  await save(app, repo, { [key]: command }, command ? `${label} saved: ${command}` : `${label} cleared`);
}

export async function grant(app: App, repo: string, key: Grant): Promise<void> {
  const { label, effect } = grants[key];
  await confirm(`Grant ${label.toLowerCase()} in ${app.repos.name(repo)}?`, effect, "Grant");
  await save(app, repo, { [key]: true }, `${label} granted`);
}

export async function editSettings(app: App, repo: string, key?: string): Promise<void> {
  const settings = await app.sidecar.request("showRepo", { repo });
  const items = [
    ...(Object.keys(ownCommands) as OwnCommand[]).map((name) => ({
      label: ownCommands[name].label,
      description: settings[name] || "none",
      detail: ownCommands[name].prompt,
      value: () => editCommand(app, repo, name),
      name,
    })),
    ...(Object.keys(grants) as Grant[]).map((name) => ({
      label: grants[name].label,
      description: settings[name] ? "on" : "off",
      detail: grants[name].effect,
      value: () => (settings[name] ? withdraw(app, repo, name) : grant(app, repo, name)),
      name,
    })),
  ];
  const named = items.find(({ name }) => name === key)?.value;
  const edit = named ?? (await pick(`Settings of ${app.repos.name(repo)}`, "Choose what to change", items));
  await edit();
}

async function withdraw(app: App, repo: string, key: Grant): Promise<void> {
  const { label, effect } = grants[key];
  await confirm(`Withdraw ${label.toLowerCase()} in ${app.repos.name(repo)}?`, `It is on. ${effect}`, "Withdraw");
  await save(app, repo, { [key]: false }, `${label} withdrawn`);
}

async function save({ sidecar, repos }: App, repo: string, change: object, outcome: string): Promise<void> {
  const { notices = [] } = await sidecar.request("updateRepo", { repo, ...change });
  tell("Information", sentences(outcome, ...notices));
  await repos.reload();
}
