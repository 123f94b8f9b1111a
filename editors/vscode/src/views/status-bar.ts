import * as vscode from "vscode";
import { commandId } from "../offers";
import type { Level } from "../protocol";
import { needsUser, type Repos } from "../repos";
import { count, joined, plain, shorten } from "../ui/text";

/** Counts the sessions. While one needs the user, it names that one and leads there. */
export function createStatusBar(repos: Repos): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("sessions", vscode.StatusBarAlignment.Left);
  item.name = "Tyba";
  const update = () => {
    const { sessions } = repos;
    const [first, ...others] = sessions.filter(needsUser);
    if (first) {
      const waiting = plain(`${shorten(first.name, 24)} · ${shorten(first.summary.text, 40)}`);
      item.text = joined(" ", "$(bell-dot)", waiting, others.length > 0 && `(+${others.length})`);
      item.tooltip = "Go to the next session that needs you";
      item.command = commandId("next");
      item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    } else {
      const counted = (level: Level) => sessions.filter(({ summary }) => summary.level === level).length;
      const [failed, working] = [counted("error"), counted("busy")];
      const total = sessions.length > 0 ? count(sessions.length, "session") : "Tyba";
      item.text = joined(
        ", ",
        `$(${failed > 0 ? "error" : "hubot"}) ${total}`,
        failed > 0 && `${failed} failed`,
        working > 0 && `${working} working`,
      );
      item.tooltip = "Show the sessions";
      item.command = commandId("list");
      item.backgroundColor = undefined;
    }
    if (repos.all.length > 0) item.show();
    else item.hide();
  };
  return vscode.Disposable.from(item, repos.onChange(update));
}
