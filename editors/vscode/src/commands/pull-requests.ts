// Pushing a session's branch, and following its pull request.
import type { App } from "../app";
import { invoke, ref } from "../offers";
import type { Session } from "../protocol";
import { confirmQuietly, tell } from "../ui/messages";
import { pick } from "../ui/questions";
import { sentences } from "../ui/text";
import { optional } from "./fields";
import { openUrl } from "./servers";

export async function push({ sidecar }: App, session: Session): Promise<void> {
  const { remote, branch, notices } = await sidecar.requestSlowly(`Pushing ${session.name}`, "push", ref(session));
  const label = session.pullRequest ? "Open Pull Request" : "Create Pull Request";
  tell("Information", sentences(`Pushed ${branch} to ${remote}`, ...notices), {
    [label]: () => invoke("pullRequest", ref(session)),
  });
}

export async function pullRequest({ sidecar, forms }: App, session: Session): Promise<void> {
  if (session.pullRequest?.state === "open") return openUrl(session.pullRequest.url);
  const kinds = [
    { label: "Ready for review", value: "" },
    { label: "Draft", value: "draft" },
  ];
  const fields = {
    title: { label: "Title", placeholder: "The subject of the first commit" },
    draft: { label: "State", choices: kinds },
    body: { label: "Description", kind: "lines", placeholder: "The commits' messages" } as const,
  };
  const form = { title: "Pull Request", about: `Pushes ${session.branch}`, fields, submit: "Create" };
  const { number, url, created, notices } = await forms.ask(form, ({ title, body, draft }) =>
    sidecar.request("pullRequest", {
      ...ref(session),
      title: optional(title),
      body: optional(body),
      draft: Boolean(draft),
    }),
  );
  const outcome = `${session.name} ${created ? "is now" : "already has"} pull request ${number}`;
  tell("Information", sentences(outcome, ...notices), { "Open in Browser": () => openUrl(url) });
}

export async function repair({ sidecar }: App, session: Session): Promise<void> {
  const watch = await pick(`Repair the Pull Request of ${session.name}`, "How long should the agent keep at it?", [
    { label: "Repair once", detail: "The agent gets what fails now, and its fix is pushed.", value: false },
    {
      label: "Keep repairing",
      detail: "The same for each new failure, up to the attempts. It never merges.",
      value: true,
    },
  ]);
  await sidecar.requestSlowly(`Reading the pull request of ${session.name}`, "repair", {
    ...ref(session),
    pr: true,
    watch,
  });
  confirmQuietly(`Repairing the pull request of ${session.name}`);
}
