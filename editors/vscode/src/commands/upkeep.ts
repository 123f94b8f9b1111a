import type { App } from "../app";
import { documentUri } from "../documents";
import { busy, capitalize, count, tell } from "../ui";

export async function warm({ sidecar }: App, repo: string): Promise<void> {
  const { spares, ahead, notices } = await busy("Preparing a spare worktree", sidecar.request("warm", { repo }));
  tell("Information", [`${count(spares, "spare worktree")} ready${ahead ? ", with setup done" : ""}.`, ...notices.map(capitalize)].join(" "));
}

export async function relink({ sidecar, repos }: App, repo: string): Promise<void> {
  const sessions = await sidecar.request("relink", { repo });
  tell("Information", `Relinked ${count(sessions.length, "session")}.`);
  await repos.reload();
}

export async function doctor({ documents }: App): Promise<void> {
  await busy("Checking this machine", documents.show(documentUri("Tyba doctor", { kind: "doctor" })));
}
