// The rows of the three views. Tooltips are strings, never Markdown.
import { basename } from "node:path";
import * as vscode from "vscode";
import { invocation, primaryCommand, type Target } from "../commands/invoke";
import type { ReviewFile, Schedule, Session } from "../protocol";
import type { Repo } from "../repos";
import { fileState } from "../review-page";
import { agentLook, colors, longStatus, type Look, sessionLook, shortStatus, when, words } from "./looks";

/** A row is also the argument of the commands in its menu. */
export type Row = Omit<vscode.TreeItem, "resourceUri"> & Target;

function appearance({ text, icon, color }: Look): Pick<Row, "description" | "iconPath"> {
  return { description: text, iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined) };
}

function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function repoRow({ path }: Repo): Row {
  return {
    repo: path,
    id: path,
    label: basename(path),
    tooltip: path,
    iconPath: new vscode.ThemeIcon("repo"),
    contextValue: "repo",
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
  };
}

export function sessionRows(repo: Repo): Row[] {
  const newestFirst = [...repo.sessions.values()].sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
  return newestFirst.map((session) => sessionRow(repo, session));
}

function sessionRow(repo: Repo, session: Session): Row {
  const status = repo.status.get(session.id);
  const look = sessionLook(session);
  const target = { repo: repo.path, session };
  const primary = primaryCommand(session);
  return {
    ...target,
    ...appearance({ ...look, text: [look.text, status && shortStatus(status)].filter(Boolean).join(" · ") }),
    id: `${repo.path}:${session.name}:${session.id}`,
    label: session.name,
    contextValue: session.actions.join(" "),
    command: primary && invocation(primary, target),
    tooltip: lines(
      `Branch: ${session.branch}${session.pr ? `, from pull request ${session.pr}` : ""}`,
      status && `Changes: ${longStatus(status)}`,
      `Setup: ${words(session.setup.state)}`,
      session.agent.kind && `Agent: ${agentLook(session.agent).text} (${session.agent.kind})`,
      `Port: ${session.port}`,
      `Created: ${when(session.createdAt)}`,
      `Worktree: ${session.path}`,
      ...session.notices,
    ),
  };
}

export function scriptRows({ path: repo, files }: Repo): Row[] {
  return files.map((file) => ({
    repo,
    file,
    ...appearance(fileLook(file)),
    label: basename(file.path),
    contextValue: `file-${file.state}`,
    command: invocation("review", { repo, file }),
    tooltip: lines(file.path, file.problem, ...file.warnings),
  }));
}

function fileLook(file: ReviewFile): Look {
  const text = fileState(file);
  if (file.problem) return { text, icon: "error", color: colors.bad };
  return file.state === "approved"
    ? { text, icon: "verified", color: colors.good }
    : { text, icon: "shield", color: colors.waiting };
}

export function scheduleRows({ path: repo, schedules }: Repo): Row[] {
  return schedules.map((schedule) => {
    const { name, cron, timeZone, prompt, check, last } = schedule;
    return {
      repo,
      schedule,
      ...appearance(scheduleLook(schedule)),
      label: name,
      contextValue: "schedule",
      tooltip: lines(
        `When: ${cron} ${timeZone ?? ""}`,
        `Prompt: ${prompt}`,
        check && `Check: ${check}`,
        last && `Last run: ${when(last.at)}, ${last.result}`,
        last?.detail,
      ),
    };
  });
}

function scheduleLook({ next, last }: Schedule): Look {
  const text = [last?.result, next && `next ${when(next)}`].filter(Boolean).join(" · ");
  const failed = last?.result === "failed" || last?.result === "interrupted";
  return failed ? { text, icon: "error", color: colors.bad } : { text, icon: "calendar" };
}
