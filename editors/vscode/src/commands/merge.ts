// Landing sessions on their target, one or several in turn.
import { showReport } from "../addresses";
import type { App } from "../app";
import { Fault } from "../fault";
import { ref } from "../offers";
import type { FaultData, Landing, MergeOptions, Session } from "../protocol";
import { tell, tellRefusal } from "../ui/messages";
import { confirm, pick } from "../ui/questions";
import { columns, count, joined, sentences } from "../ui/text";
import { confirmingFullAccess } from "./consent";
import { checkField, optional } from "./fields";
import { remove } from "./remove";

/** How each session's last merge was asked for, by id, so that the cure of a refusal repeats that merge. */
const lastOptions = new Map<string, MergeOptions>();
/** By repository, the check that was last typed, which the next merge is likely to want too. */
const lastChecks = new Map<string, string | undefined>();

export async function merge(app: App, sessions: Session[], options: MergeOptions = {}): Promise<void> {
  const strangers = sessions.filter(({ untrusted }) => untrusted).map(({ name }) => name);
  if (strangers.length > 0) {
    const detail = "It is someone else's code, which you have not trusted. In your checkout, nothing confines it.";
    await confirm(`Merge ${strangers.join(", ")}?`, detail, "Merge");
  }
  for (const { id } of sessions) lastOptions.set(id, options);
  for (const repo of new Set(sessions.map((session) => session.repo))) {
    const queue = sessions.filter((session) => session.repo === repo);
    await report(app, repo, queue, await land(app, repo, queue, options));
  }
}

/** Repeats a merge that was refused, with what it lacked. */
export function mergeAgain(app: App, session: Session, more: MergeOptions): Promise<void> {
  return merge(app, [session], { ...lastOptions.get(session.id), ...more });
}

export async function mergeWithOptions(app: App, sessions: Session[]): Promise<void> {
  const { id = "", repo = "" } = sessions[0] ?? {};
  const last = lastOptions.get(id);
  const choices = (...labels: string[]) => labels.map((label, index) => ({ label, value: index > 0 ? "yes" : "" }));
  const fields = {
    message: {
      label: "Message",
      kind: "lines",
      placeholder: "For the merge commit, if one is needed",
      value: last?.message,
    } as const,
    check: { ...checkField, placeholder: "The configured check, if any", value: last?.check ?? lastChecks.get(repo) },
    squash: { label: "Commits", choices: choices("Keep them", "Squash into one"), value: last?.squash ? "yes" : "" },
    commit: { label: "Uncommitted work", choices: choices("Refuse it", "Commit it"), value: last?.commit ? "yes" : "" },
    remove: {
      label: "Afterwards",
      choices: choices("Keep the session", "Remove the session"),
      value: last?.remove ? "yes" : "",
    },
  };
  const targets = new Set(sessions.flatMap(({ status }) => last?.into ?? status?.target ?? []));
  const about = joined(" into ", sessions.map(({ name }) => name).join(", "), [...targets].join(" and "));
  const form = { title: "Merge", about, fields, submit: "Merge" };
  const answers = await app.forms.ask(form, (given) => Promise.resolve(given));
  lastChecks.set(repo, optional(answers.check));
  await merge(app, sessions, {
    into: last?.into,
    message: optional(answers.message),
    check: optional(answers.check),
    squash: Boolean(answers.squash),
    commit: Boolean(answers.commit),
    remove: Boolean(answers.remove),
  });
}

export async function mergeInto(app: App, session: Session): Promise<void> {
  const { head, branches } = await app.sidecar.request("listChoices", { repo: session.repo });
  const items = [...new Set([head, ...branches])].map((branch) => ({ label: branch, value: branch }));
  await mergeAgain(app, session, { into: await pick(`Merge ${session.name}`, "Choose the branch to land on", items) });
}

function land(
  { sidecar, changes, alerts }: App,
  repo: string,
  queue: Session[],
  options: MergeOptions,
): Promise<Landing[]> {
  const reviewed: Record<string, string> = {};
  for (const session of queue) {
    const revision = changes.reviewed(session);
    if (revision) reviewed[session.id] = revision;
  }
  const [only] = queue.length === 1 ? queue : [];
  const request = async (confirmFullAccess: boolean): Promise<Landing[]> => {
    const how = { ...options, confirmFullAccess };
    if (!only) {
      const params = { ...how, repo, sessions: queue.map(({ id }) => id), reviewed };
      return sidecar.requestSlowly(`Merging ${count(queue.length, "session")}`, "mergeQueue", params);
    }
    const params = { ...how, ...ref(only), reviewed: reviewed[only.id] };
    const merged = await sidecar.requestSlowly(`Merging ${only.name}`, "merge", params);
    return [{ ...merged, name: only.name, id: only.id, landed: true, text: "" }];
  };
  return alerts.during(queue, () => confirmingFullAccess(request));
}

/** Tells of what landed in one notification, and of each refusal in one that has its cure. */
async function report(app: App, repo: string, queue: Session[], landings: Landing[]): Promise<void> {
  const refused = landings.flatMap(({ name, refusal }) =>
    refusal ? [{ name, fault: new Fault(refusal as FaultData, repo) }] : [],
  );
  const landed = landings.filter((landing) => landing.landed);
  if (refused.length > 0) {
    const rows = landings.map(({ name, text }): [string, string] => [name, text]);
    await showReport("Tyba merge", [`${landed.length} of ${landings.length} landed:`, ...columns(rows)]);
  }
  if (landed.length > 0) tellLanded(app, queue, landed);
  for (const { name, fault } of refused) tellRefusal(fault, name);
}

function tellLanded(app: App, queue: Session[], landed: Landing[]): void {
  const names = landed.map(({ name }) => name).join(", ");
  const targets = [...new Set(landed.map(({ into }) => into))].join(" and ");
  const check = landed[0]?.check;
  const outcome = joined(", ", `Merged ${names} into ${targets}`, check && `once ${check} had passed`);
  const remaining = queue.filter(({ id }) => landed.some((landing) => landing.id === id && !landing.removed));
  const label = remaining.length > 1 ? "Remove Sessions" : "Remove Session";
  const removeThem = () =>
    remove(
      app,
      remaining.flatMap(({ id }) => app.repos.session(id) ?? []),
    );
  const notices = landed.flatMap((landing) => landing.notices);
  tell("Information", sentences(outcome, ...notices), remaining.length > 0 ? { [label]: removeThem } : {});
}
