// The three ways to a new session.
import type { App } from "../app";
import type { Choices, CreateParams, ReviewParams } from "../protocol";
import { fileState } from "../review-page";
import { busy, input, type Item, pick } from "../ui";
import { launch } from "./agent";
import { agentItems, pickBase, typedRef } from "./questions";
import { trust } from "./setup";

export async function newSession(app: App, repo: string): Promise<void> {
  const choices = await app.sidecar.request("listChoices", { repo });
  const name = await input("New Session (1/3)", "Name the task.", { value: choices.name });
  const base = await pickBase(choices, "New Session (2/3)");
  await create(app, "New Session (3/3)", choices, { repo, name, base });
}

export async function fromBranch(app: App, repo: string): Promise<void> {
  const choices = await app.sidecar.request("listChoices", { repo });
  const items = choices.branches.filter((branch) => branch !== choices.head).map((branch) => ({ label: branch, value: branch }));
  const branch = await pick("New Session (1/2)", "Choose or type the branch to work on", items, typedRef);
  await create(app, "New Session (2/2)", choices, { repo, branch });
}

export async function fromPullRequest(app: App, repo: string): Promise<void> {
  const number = await input("New Session", "The number of the pull request.", {
    validateInput: (text) => (/^\s*[1-9]\d*\s*$/.test(text) ? undefined : "Type a number, such as 42."),
  });
  const pr = Number(number);
  await trust(app, await busy(`Fetching pull request ${pr}`, app.sidecar.request("createSession", { repo, pr })));
}

async function create(app: App, title: string, choices: Choices, params: CreateParams): Promise<void> {
  const source = { repo: params.repo, base: params.base ?? params.branch };
  const agent = await pickAgentOrRead(app, title, choices, source);
  await app.reviewer.pending(source);
  const session = await busy("Creating a session", app.sidecar.request("createSession", params));
  if (agent) await launch(app, session, { agent });
}

/** The last step also lists the approved files, so that they can be read before they run. */
async function pickAgentOrRead(app: App, title: string, choices: Choices, source: ReviewParams): Promise<string | undefined> {
  for (;;) {
    const { files } = await app.sidecar.request("showScript", source);
    const approved = files.filter(({ state }) => state === "approved");
    const items: Item<string | undefined | { read: string }>[] = [
      ...agentItems(choices),
      { label: "No agent", description: "only the worktree and its setup", value: undefined },
      ...approved.map((file) => ({ label: `Read ${file.path}`, description: fileState(file), value: { read: file.path } })),
    ];
    const step = await pick(title, "Choose an agent", items);
    if (typeof step !== "object") return step;
    await app.reviewer.file(source, step.read);
  }
}
