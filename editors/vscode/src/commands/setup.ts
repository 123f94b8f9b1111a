// Approvals, trust and setup.
import type { App } from "../app";
import { isFault } from "../fault";
import type { ReviewParams, Session } from "../protocol";
import { ref } from "../repos";
import { fileState } from "../review-page";
import { confirm, type Item, pick, tell } from "../ui";
import { showChanges } from "./finish";
import type { Target } from "./invoke";
import { nothing } from "./kinds";
import { confirmingFullAccess } from "./questions";
import { grant } from "./settings";

const setupPath = ".tyba/setup.sh";

export async function review(app: App, repo: string, target?: Target): Promise<void> {
  await app.reviewer.file({ repo }, target?.file?.path ?? (await pickFile(app, { repo })));
}

export async function reviewSession(app: App, session: Session): Promise<void> {
  if (session.setup.state !== "needs-approval") await app.reviewer.file(ref(session), await pickFile(app, ref(session)));
  else await runSetup(app, session);
}

async function pickFile({ sidecar }: App, source: ReviewParams): Promise<string> {
  const { files } = await sidecar.request("showScript", source);
  const items = files.map((file) => ({ label: file.path, description: fileState(file), value: file.path }));
  if (items.length > 1) return pick("Review", "Choose a file", items);
  return items[0]?.value ?? nothing(`There is nothing to review: no ${setupPath}, teardown.sh or config.toml.`);
}

export async function revoke({ sidecar }: App, repo: string, target?: Target): Promise<void> {
  const { files } = await sidecar.request("showScript", { repo });
  const items: Item<string | undefined>[] = [
    ...files
      .filter(({ state }) => state === "approved")
      .map(({ path, sha256 }) => ({ label: path, description: sha256.slice(0, 12), value: sha256 })),
    { label: "Every approval", description: "of this repository, earlier versions too", value: undefined },
  ];
  const sha256 = target?.file?.sha256 ?? (await pick("Revoke Approval", "Choose what to revoke", items));
  await sidecar.request("revoke", { repo, sha256 });
}

export async function trust(app: App, session: Session): Promise<void> {
  const answer = await confirm(
    `Trust the code of ${session.name}?`,
    "A pull request is someone else's code, and setup will run it. Until you trust it, no setup runs, no file is copied in, and it sees neither your checkout nor your credentials.",
    "Show Changes",
    "Trust",
  );
  if (answer === "Show Changes") return showChanges(app, session);
  const trusted = await app.sidecar.request("trustSession", ref(session));
  if (trusted.setup.state === "needs-approval") await runSetup(app, trusted);
}

export async function runSetup(app: App, session: Session): Promise<void> {
  try {
    await confirmingFullAccess((confirmFullAccess) => app.sidecar.request("runSetup", { ...ref(session), confirmFullAccess }));
    await app.documents.showLog(ref(session), false);
  } catch (error) {
    if (isFault(error, "needs-trust")) return trust(app, session);
    if (!isFault(error, "needs-approval")) throw error;
    if (await app.reviewer.pending(ref(session))) await runSetup(app, session);
    else tell("Information", `Setup did not run in ${session.name}: ${error.data.message}`);
  }
}

/** Offers the ways to give setup more than the sandbox does, then runs it again. */
export async function widenSandbox(app: App, session: Session): Promise<void> {
  const { repo } = session;
  const [{ files }, settings] = await Promise.all([
    app.sidecar.request("showScript", ref(session)),
    app.sidecar.request("showRepo", { repo }),
  ]);
  const ways: Item<() => Promise<boolean>>[] = [];
  if (!settings.credentials) {
    ways.push({
      label: "Grant credentials",
      detail: "For a private registry or remote",
      value: () => grant(app, repo, "credentials"),
    });
  }
  if (files.some(({ path, fullAccess }) => path === setupPath && !fullAccess)) {
    const value = async () => (await app.reviewer.file(ref(session), setupPath))?.fullAccess ?? false;
    ways.push({ label: `Review ${setupPath} for full access`, detail: "For Docker or a keychain", value });
  }
  if (settings.setupScript && !settings.fullAccess) {
    ways.push({
      label: "Give your own commands full access",
      detail: settings.setupScript,
      value: () => grant(app, repo, "fullAccess"),
    });
  }
  if (ways.length === 0) nothing("Setup has all the access that can be given already.");
  const widen = await pick(`Widen the Sandbox for ${session.name}`, "What does setup need?", ways);
  if (await widen()) await runSetup(app, session);
}
