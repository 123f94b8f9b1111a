import { showReport } from "../addresses";
import type { App } from "../app";
import { offerButtons } from "../offers";
import { busy, tell } from "../ui/messages";
import { count, sentences } from "../ui/text";

export async function warm({ sidecar }: App, repo: string): Promise<void> {
  const { spares, ahead, notices, next } = await sidecar.requestSlowly("Preparing spare worktrees", "warm", { repo });
  const ready = `${count(spares, "spare worktree")} ready${ahead ? ", with setup done" : ""}`;
  tell("Information", sentences(ready, ...notices), offerButtons(next, repo));
}

export async function relink({ sidecar, repos }: App, repo: string): Promise<void> {
  const sessions = await sidecar.request("relink", { repo });
  tell("Information", `Relinked ${count(sessions.length, "session")}.`);
  await repos.reload();
}

export async function doctor({ sidecar }: App): Promise<void> {
  const checks = await busy("Checking this machine", sidecar.request("doctor", {}));
  const lines = checks.map(
    ({ name, ok, detail, fix }) => `${ok ? "✓" : "✗"} ${name}: ${detail}${fix ? `\n  Fix: ${fix}` : ""}`,
  );
  await showReport("Tyba doctor", lines);
}
