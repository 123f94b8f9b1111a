// One notification for each event of a session, unless the user has it before their eyes.
import * as vscode from "vscode";
import { offerButtons, ref } from "../offers";
import type { Level, Session } from "../protocol";
import type { Repos, Transition } from "../repos";
import type { Sidecar } from "../sidecar";
import type { Terminals } from "../terminals";
import { reported, type Severity, tell } from "../ui/messages";
import { joined } from "../ui/text";
import { tellNotices } from "./notices";

const severities: Record<Level, Severity> = {
  attention: "Warning",
  error: "Error",
  busy: "Information",
  success: "Information",
  quiet: "Information",
};

export class Alerts {
  /** By session id, the events that the user knows of. A row can return to an earlier one. */
  private readonly told = new Map<string, Set<string>>();
  /** By session id, how the alerts begin that a running command reports by itself. */
  private readonly muted = new Map<string, string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly repos: Repos,
    private readonly terminals: Terminals,
  ) {
    const markShown = () => repos.sessions.forEach((session) => this.markIfShown(session));
    context.subscriptions.push(
      repos.onTransition((transition) => this.follow(transition)),
      repos.onLoad(markShown),
      vscode.window.tabGroups.onDidChangeTabs(markShown),
      vscode.window.onDidChangeWindowState(markShown),
    );
  }

  /**
   * Runs work that reports its own outcome, so that the state that it leaves is not told a second time.
   * With a source, the events of other sources are still told.
   */
  async during<T>(sessions: Session[], work: () => Thenable<T>, source: "agent" | "" = ""): Promise<T> {
    for (const { id } of sessions) this.muted.set(id, source);
    try {
      return await work();
    } finally {
      // The notification of that state may still be on its way. A session that has gone has no state to tell.
      const states = await Promise.allSettled(
        sessions.map((session) => this.sidecar.request("getSession", ref(session))),
      );
      for (const state of states) {
        if (state.status === "fulfilled" && this.isMuted(state.value)) this.remember(state.value);
      }
      for (const { id } of sessions) this.muted.delete(id);
    }
  }

  private follow({ before, after }: Transition): void {
    if (after.removed) return void this.told.delete(after.id);
    const { alert, text, detail, level, next } = after.summary;
    const isNews = alert !== undefined && alert !== before?.summary.alert && !this.told.get(after.id)?.has(alert);
    if (before) this.remember(before);
    this.remember(after);
    const shown = this.markIfShown(after) && alert?.startsWith("agent");
    const notices = after.notices.filter((notice) => !before?.notices.includes(notice));
    if (isNews && !shown && !this.isMuted(after)) {
      // The end of a turn waits for the user too, but nothing is amiss.
      const severity =
        level === "attention" && alert.startsWith("agent") && after.agent.turn === "done"
          ? "Information"
          : severities[level];
      tell(severity, joined(" — ", `${this.name(after)} · ${text}`, detail), offerButtons(next, after.repo));
    } else if (notices.length > 0 && !isNews && level !== "error") {
      // The notices of a failure are left in the row, since its own notification has come.
      tellNotices(after, notices, this.name(after));
    }
  }

  private isMuted({ id, summary: { alert = "" } }: Session): boolean {
    const source = this.muted.get(id);
    return source !== undefined && alert.startsWith(source);
  }

  private remember({ id, summary: { alert } }: Session): void {
    if (alert) this.told.set(id, (this.told.get(id) ?? new Set<string>()).add(alert));
  }

  private name({ name, repo }: Session): string {
    return this.repos.all.length > 1 ? `${name} (${this.repos.name(repo)})` : name;
  }

  /** Tells the sidecar when the user sees an agent that was waiting to be seen, and reports whether they do. */
  private markIfShown(session: Session): boolean {
    if (!session.agent.unseen || !this.terminals.onScreen(session)) return false;
    void reported(() => this.sidecar.request("seen", ref(session)));
    return true;
  }
}
