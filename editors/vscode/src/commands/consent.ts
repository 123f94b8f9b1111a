// Approvals, and trust in a pull request.
import * as vscode from "vscode";
import type { App } from "../app";
import { isFault } from "../fault";
import { invoke, ref } from "../offers";
import type { Session } from "../protocol";
import { fileState } from "../review/page";
import { type Source, sourceOf } from "../review/tabs";
import { confirmQuietly, nothing } from "../ui/messages";
import { confirm, type Item, pick } from "../ui/questions";
import { capitalize } from "../ui/text";

export async function reviewCheckout(app: App, repo: string, path?: string): Promise<void> {
  await app.reviewer.file({ repo }, path ?? (await pickFile(app, { repo })));
}

export async function reviewSession(app: App, session: Session): Promise<void> {
  const source = sourceOf(session);
  if (session.setup.state === "needs-approval") return invoke("runSetup", ref(session));
  const { files } = await app.sidecar.request("showScript", source);
  if (files.some(({ state }) => state !== "approved")) await app.reviewer.pending(source);
  else await app.reviewer.file(source, await pickFile(app, source));
}

async function pickFile({ sidecar }: App, source: Source): Promise<string> {
  const { files } = await sidecar.request("showScript", source);
  const items = files.map((file) => ({ label: file.path, description: fileState(file), value: file.path }));
  if (items.length > 1) return pick("Review", "Choose a file", items);
  const propose = { "Propose Scripts": () => invoke("init", { repo: source.repo }) };
  return items[0]?.value ?? nothing("There is nothing to review: this repository has no script in .tyba.", propose);
}

/** Opens the copy of a script that a session runs or, without a session, the checkout's. */
export async function editScript(app: App, repo: string, path?: string, session?: string): Promise<void> {
  const chosen = path ?? (await pickFile(app, { repo, session }));
  const { files } = await app.sidecar.request("showScript", { repo, session });
  const file = files.find((listed) => listed.path === chosen)?.file ?? nothing(`${chosen} is not on disk.`);
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}

export async function revoke({ sidecar }: App, repo: string, path?: string): Promise<void> {
  const { files } = await sidecar.request("showScript", { repo });
  const approved = files.filter(({ state }) => state === "approved");
  const items: Item<string | undefined>[] = [
    ...approved.map((file) => ({ label: file.path, description: file.sha256.slice(0, 12), value: file.sha256 })),
    { label: "Every approval", description: "of this repository, earlier versions too", value: undefined },
  ];
  const named = approved.find((file) => file.path === path);
  const sha256 = named?.sha256 ?? (await pick("Revoke Approval", "Choose what to revoke", items));
  await sidecar.request("revoke", { repo, sha256 });
  confirmQuietly("Revoked");
}

export async function trust({ sidecar, changes, alerts }: App, session: Session): Promise<void> {
  const answer = await confirm(
    `Trust the code of ${session.name}?`,
    "A pull request is someone else's code, and setup will run it. Until you trust it, no setup runs, " +
      "no file is copied in, and it sees neither your checkout nor your credentials.",
    "Show Changes",
    "Trust",
  );
  if (answer === "Show Changes") return changes.show(session);
  const trusted = await alerts.during([session], () => sidecar.request("trustSession", ref(session)));
  if (trusted.setup.state === "needs-approval") await invoke("runSetup", ref(trusted));
}

/** Makes a request, and again with the user's consent if the sidecar asks for that. */
export async function confirmingFullAccess<T>(request: (confirmFullAccess: boolean) => Thenable<T>): Promise<T> {
  try {
    return await request(false);
  } catch (error) {
    if (!isFault(error, "confirm-full-access")) throw error;
    await confirm("Run outside the sandbox?", capitalize(error.data.message), "Run with Full Access");
    return request(true);
  }
}
