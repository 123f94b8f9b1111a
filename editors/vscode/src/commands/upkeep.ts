import type { App } from "../app";
import { busy, count, sentences, tell } from "../ui";

export async function warm({ sidecar }: App, repo: string): Promise<void> {
  const { spares, ahead, notices } = await busy("Preparing a spare worktree", sidecar.request("warm", { repo }));
  tell("Information", sentences(`${count(spares, "spare worktree")} ready${ahead ? ", with setup done" : ""}`, ...notices));
}

export async function relink({ sidecar, repos }: App, repo: string): Promise<void> {
  const sessions = await sidecar.request("relink", { repo });
  tell("Information", `Relinked ${count(sessions.length, "session")}.`);
  await repos.reload();
}

export async function doctor({ sidecar, documents }: App): Promise<void> {
  const checks = await busy("Checking this machine", sidecar.request("doctor", {}));
  const lines = checks.map(({ name, ok, detail, fix }) => `${ok ? "✓" : "✗"} ${name}: ${detail}${fix ? `\n  Fix: ${fix}` : ""}`);
  await documents.showReport("Tyba doctor", lines);
}
