// A session's row, and the details that fold out beneath it.
import * as vscode from "vscode";
import { commandId, invocation, ref, showingAction } from "../offers";
import type { Action, Session } from "../protocol";
import { inInboxOrder, needsUser, type Repo } from "../repos";
import { capitalize, elapsed, joined, shorten, when } from "../ui/text";
import { levelIcon } from "./looks";
import type { Row } from "./rows";

/** A longer name would push the state out of a side bar of the default width. */
const nameWidth = 16;

export function sessionRows({ path, sessions }: Repo): Row[] {
  return inInboxOrder(sessions.values()).map((session) => sessionRow(path, session));
}

/** A session's state, after how long it has waited for the user. */
export function stateOf(session: Session): string {
  const { text, since } = session.summary;
  return joined(" · ", needsUser(session) && since && elapsed(since), text);
}

function sessionRow(repo: string, session: Session): Row {
  const { name, summary, actions } = session;
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const [next] = summary.next ?? [];
  return {
    ...ref(session),
    offers: summary.next,
    // VS Code remembers by id whether a row is folded, so one that comes to need the user gets a new id.
    id: joined(":", repo, ref(session).session, needsUser(session) && "waiting"),
    label: shorten(name, nameWidth),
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
  const { task, agent, branch, status, pullRequest, servers = [], notices } = session;
  const detail = (icon: string, label: string, action?: Action, argument?: string): Row => ({
    label,
    tooltip: label,
    iconPath: new vscode.ThemeIcon(icon),
    command: action && invocation(action, { ...ref(session), argument }),
  });
  // A conflict with the target is in the summary already.
  const rivals = status?.conflicts.filter((other) => other !== status.target) ?? [];
  const rows = [
    agent.message && detail("question", agent.message, showingAction(session)),
    task && detail("note", task, showingAction(session)),
    (Boolean(status?.text) || !needsUser(session)) && detail("git-branch", joined(" · ", status?.text, branch), "diff"),
    rivals.length > 0 && detail("warning", `Conflicts with ${rivals.join(", ")}`, "conflicts"),
    pullRequest && detail("git-pull-request", pullRequest.text, "openServer", pullRequest.url),
    ...servers.map(({ url, port }) => detail("globe", url || `Port ${port}`, "openServer", url)),
    ...notices.map((notice) => detail("info", capitalize(notice))),
  ];
  return rows.filter((row): row is Row => Boolean(row));
}
