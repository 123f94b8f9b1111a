// What listens in a session.
import * as vscode from "vscode";
import type { App } from "../app";
import { isFault } from "../fault";
import { invoke, ref } from "../offers";
import type { Session } from "../protocol";
import { sourceOf } from "../review/tabs";
import { busy, confirmQuietly, nothing, tell } from "../ui/messages";
import { pick } from "../ui/questions";
import { sentences } from "../ui/text";
import { confirmingFullAccess } from "./consent";

export async function openUrl(url: string): Promise<void> {
  const uri = vscode.Uri.parse(url, true);
  // A pull request's address comes from its forge, and other schemes start programs.
  if (uri.scheme !== "http" && uri.scheme !== "https") throw new Error(`${url} is not a web address`);
  await vscode.env.openExternal(uri);
}

export async function openServer(_: App, session: Session, url?: string): Promise<void> {
  if (url) return openUrl(url);
  const published = (session.servers ?? []).filter((server) => server.url);
  const items = published.map((server) => ({
    label: server.url,
    description: `port ${server.port}`,
    value: server.url,
  }));
  if (items.length > 1) return openUrl(await pick(`Servers of ${session.name}`, "Choose a server", items));
  return openUrl(
    items[0]?.value ?? nothing(`Nothing listens in ${session.name}.`, { Run: () => invoke("run", ref(session)) }),
  );
}

export async function run(app: App, session: Session): Promise<void> {
  try {
    await confirmingFullAccess((confirmFullAccess) =>
      busy(`Starting the app of ${session.name}`, app.sidecar.request("run", { ...ref(session), confirmFullAccess })),
    );
    await app.documents.showLog(session, "run");
  } catch (error) {
    if (!isFault(error, "needs-approval")) throw error;
    if (await app.reviewer.pending(sourceOf(session))) await run(app, session);
  }
}

export async function stopRun({ sidecar }: App, session: Session): Promise<void> {
  await busy(`Stopping the app of ${session.name}`, sidecar.request("run", { ...ref(session), stop: true }));
}

export async function focus(app: App, session: Session): Promise<void> {
  const { servers, notices } = await app.sidecar.request("focus", ref(session));
  const ports = servers.filter(({ focused }) => focused).map(({ port }) => `localhost:${port}`);
  const outcome = `${session.name} has ${ports.length > 0 ? ports.join(", ") : "the machine's own ports, once it listens"}`;
  tell("Information", sentences(outcome, ...notices), { "Give Them Back": () => unfocus(app, session.repo) });
}

export async function unfocus({ sidecar }: App, repo: string): Promise<void> {
  await sidecar.request("focus", { repo, off: true });
  confirmQuietly("No session has the machine's own ports");
}
