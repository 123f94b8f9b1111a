// A session's row, and the details that fold out beneath it.
import * as vscode from "vscode";
import { commandId, invocation, ref, showingAction } from "../offers";
import type { Action, Session } from "../protocol";
import { inInboxOrder, needsUser, type Repo } from "../repos";
import { capitalize, count, elapsed, joined, shortenAmong, when } from "../ui/text";
import { levelIcon } from "./looks";
import type { Row } from "./rows";

/** A longer name would push the state out of a side bar of the default width. */
const nameWidth = 16;

export function sessionRows({ path, sessions }: Repo): Row[] {
  const listed = inInboxOrder(sessions.values());
  const names = listed.map(({ name }) => name);
  return listed.map((session) => sessionRow(path, session, shortenAmong(session.name, names, nameWidth)));
}

/** A session's state, and then how long it has waited for the user. */
export function stateOf(session: Session): string {
  const { text, since } = session.summary;
  return joined(" · ", text, needsUser(session) && since && elapsed(since));
}

function sessionRow(repo: string, session: Session, label: string): Row {
  const { name, summary, actions } = session;
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const [next] = summary.next ?? [];
  return {
    ...ref(session),
    offers: summary.next,
    // VS Code remembers by id whether a row is folded, so one that comes to need the user gets a new id.
    id: joined(":", repo, ref(session).session, needsUser(session) && "waiting"),
    label,
    description: stateOf(session),
    iconPath: levelIcon(summary.level),
    contextValue: joined(" ", "session", ...actions, next && `next-${next.action}`),
    // The command chooses what to show, since the state may have changed by the time of the click.
    command: { command: commandId("show"), title: "Show", arguments: [ref(session)] },
    collapsibleState: needsUser(session) ? Expanded : Collapsed,
    children: details(session),
    accessibilityInformation: { label: `${name}, ${summary.text}` },
    tooltip: joined(
      "\n",
      `${name}: ${summary.text}`,
      summary.detail,
      session.task && `Task: ${session.task}`,
      `Branch: ${session.branch}`,
      `Created: ${when(session.createdAt)}`,
    ),
  };
}

function details(session: Session): Row[] {
  const { task, agent, branch, status, pullRequest, servers = [], network = [], notices } = session;
  const detail = (icon: string, label: string, action?: Action, argument?: string): Row => ({
    label,
    tooltip: label,
    iconPath: new vscode.ThemeIcon(icon),
    command: action && invocation(action, { ...ref(session), argument }),
  });
  const conflicts = status?.conflicts ?? [];
  const files = [...new Set(Object.values(status?.conflictFiles ?? {}).flat())];
  const rows = [
    agent.message && detail("question", agent.message, showingAction(session)),
    ...network.map(({ verdict, host, pattern }) =>
      detail(verdict === "waiting" ? "question" : "circle-slash", `${host} · ${verdict}`, "allowHost", pattern),
    ),
    task && detail("note", task, showingAction(session)),
    (Boolean(status?.text) || !needsUser(session)) && {
      ...detail("git-branch", joined(" · ", status?.text, branch), "diff"),
      tooltip: standing(session),
    },
    conflicts.length > 0 &&
      detail("warning", `Conflicts with ${conflicts.join(", ")}: ${files.join(", ")}`, "conflicts"),
    pullRequest && detail("git-pull-request", pullRequest.text, "openServer", pullRequest.url),
    ...servers.map(({ url, port }) => detail("globe", url || `Port ${port}`, "openServer", url)),
    ...notices.map((notice) => ({
      ...detail(session.setup.tail ? "warning" : "info", capitalize(notice)),
      command: { command: commandId("notice"), title: "Show", arguments: [{ ...ref(session), argument: notice }] },
    })),
  ];
  return rows.filter((row): row is Row => Boolean(row));
}

/** Spells out the counts of a branch's row. */
function standing({ branch, status }: Session): string {
  if (!status?.target) return branch;
  const { changed, ahead, behind, target } = status;
  return joined(
    "\n",
    branch,
    changed > 0 && `${count(changed, "file")} not committed`,
    ahead > 0 && `${count(ahead, "commit")} that ${target} lacks`,
    behind > 0 && `${count(behind, "commit")} of ${target} to catch up with`,
  );
}
