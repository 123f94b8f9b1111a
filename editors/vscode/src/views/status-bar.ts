import * as vscode from "vscode";
import type { Repos } from "../repos";
import { count } from "../ui";

/** Counts the sessions, and stands out while an agent asks for attention. */
export function createStatusBar(repos: Repos): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("sessions", vscode.StatusBarAlignment.Left);
  item.name = "Tyba";
  item.command = "tybaSidecar.sessions.focus";
  const update = () => {
    const { sessions } = repos;
    const running = sessions.filter(({ setup, agent }) => setup.state === "running" || agent.state === "running").length;
    const asking = sessions.filter(({ agent }) => agent.activity === "attention").length;
    const text = [sessions.length ? count(sessions.length, "session") : "Tyba", running && `${running} running`]
      .filter(Boolean)
      .join(", ");
    item.text = `$(hubot) ${text}${asking ? ` $(bell-dot) ${asking}` : ""}`;
    item.tooltip = asking ? `Tyba: ${count(asking, "agent")} asking for attention` : "Tyba: show the sessions";
    item.backgroundColor = asking ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (repos.all.length > 0) item.show();
    else item.hide();
  };
  return vscode.Disposable.from(item, repos.onChange(update));
}
