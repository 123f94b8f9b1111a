// The rows of repositories, scripts and schedules. Tooltips are strings, never Markdown.
import { basename } from "node:path";
import * as vscode from "vscode";
import { commandId, invocation, type Target } from "../offers";
import type { ReviewFile, Schedule } from "../protocol";
import { grants, ownCommands } from "../repo-settings";
import type { Repo } from "../repos";
import { fileState } from "../review/page";
import { joined, when } from "../ui/text";
import { levelIcon } from "./looks";

/** A row is also the target of the commands in its menu, which the words of its contextValue choose. */
export type Row = Omit<vscode.TreeItem, "resourceUri"> & Target & { children?: Row[] };

export function repoRow({ path }: Repo, label: string, children: Row[]): Row {
  return {
    repo: path,
    id: path,
    label,
    children,
    tooltip: path,
    iconPath: new vscode.ThemeIcon("repo"),
    contextValue: "repo",
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
  };
}

export function scriptRows(repo: Repo): Row[] {
  return [...fileRows(repo), ...settingRows(repo)];
}

function fileRows({ path: repo, files }: Repo): Row[] {
  return files.map((file) => ({
    repo,
    argument: file.path,
    id: `${repo}:${file.path}`,
    label: basename(file.path),
    description: fileState(file),
    iconPath: fileIcon(file),
    contextValue: `script script-${file.state}`,
    command: invocation("approve", { repo, argument: file.path }),
    tooltip: joined("\n", file.path, file.problem, ...file.warnings),
  }));
}

function fileIcon({ problem, state }: ReviewFile): vscode.ThemeIcon {
  if (problem) return levelIcon("error");
  return state === "approved" ? levelIcon("success", "verified") : levelIcon("attention", "shield");
}

/** The settings that are not at their defaults. */
function settingRows({ path: repo, settings }: Repo): Row[] {
  const labels = { ...ownCommands, ...grants };
  const keys = Object.keys(labels) as (keyof typeof labels)[];
  return keys
    .filter((key) => settings[key])
    .map((key) => ({
      id: `${repo}:${key}`,
      label: labels[key].label,
      description: typeof settings[key] === "string" ? settings[key] : "granted",
      iconPath: new vscode.ThemeIcon(key in grants ? "key" : "terminal"),
      command: { command: commandId("settings"), title: "Change", arguments: [{ repo, argument: key }] },
    }));
}

export function scheduleRows({ path: repo, schedules }: Repo): Row[] {
  return schedules.map((schedule) => {
    const { name, cron, timeZone, prompt, check, next, last } = schedule;
    return {
      repo,
      argument: name,
      id: `${repo}:${name}`,
      label: name,
      description: joined(" · ", last?.result, next && `next ${when(next)}`),
      iconPath: scheduleIcon(schedule),
      contextValue: "schedule",
      tooltip: joined(
        "\n",
        `When: ${joined(" ", cron, timeZone)}`,
        `Prompt: ${prompt}`,
        check && `Check: ${check}`,
        last && `Last run: ${when(last.at)}, ${last.result}`,
        last?.detail,
      ),
    };
  });
}

function scheduleIcon({ last }: Schedule): vscode.ThemeIcon {
  const failed = last?.result === "failed" || last?.result === "interrupted";
  return failed ? levelIcon("error") : levelIcon("quiet", "calendar");
}
