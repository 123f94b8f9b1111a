// The user's own commands and grants for a repository.
import { basename } from "node:path";
import type { App } from "../app";
import { confirm, input, pick } from "../ui";

const ownCommands = {
  setupScript: { label: "Setup command", prompt: "Runs in each new worktree, after .tyba/setup.sh." },
  teardownScript: { label: "Teardown command", prompt: "Runs in a worktree before it is removed." },
};

const grants = {
  credentials: { label: "Credentials", effect: "Sessions can push, fetch, sign and install from private registries as you." },
  fullAccess: { label: "Full access", effect: "Your own setup and teardown commands run outside the sandbox." },
};

export async function editCommand({ sidecar }: App, repo: string, key: keyof typeof ownCommands): Promise<void> {
  const { label, prompt } = ownCommands[key];
  const settings = await sidecar.request("showRepo", { repo });
  const command = await input(`${label} of ${basename(repo)}`, `${prompt} Leave it empty for none.`, { value: settings[key] });
  await sidecar.request("updateRepo", { repo, [key]: command });
}

export async function grant({ sidecar }: App, repo: string, key: keyof typeof grants): Promise<boolean> {
  const { label, effect } = grants[key];
  await confirm(`Grant ${label.toLowerCase()} in ${basename(repo)}?`, effect, "Grant");
  return (await sidecar.request("updateRepo", { repo, [key]: true }))[key];
}

export async function editSettings(app: App, repo: string): Promise<void> {
  const settings = await app.sidecar.request("showRepo", { repo });
  const edit = await pick<() => Promise<unknown>>(`Settings of ${basename(repo)}`, "Choose what to change", [
    ...(["setupScript", "teardownScript"] as const).map((key) => ({
      label: ownCommands[key].label,
      description: settings[key] || "none",
      detail: ownCommands[key].prompt,
      value: () => editCommand(app, repo, key),
    })),
    ...(["credentials", "fullAccess"] as const).map((key) => ({
      label: grants[key].label,
      description: settings[key] ? "on" : "off",
      detail: grants[key].effect,
      value: () => (settings[key] ? app.sidecar.request("updateRepo", { repo, [key]: false }) : grant(app, repo, key)),
    })),
  ]);
  await edit();
}
