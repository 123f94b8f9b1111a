// Integrated terminals on the sidecar's own commands. Their bytes never pass
// through the extension.
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Session } from "./protocol";
import type { Transition } from "./repos";
import type { Sidecar } from "./sidecar";
import { plain } from "./ui";

const attachedKey = "attached";

// VS Code closes a terminal with its program, and the reason for a failure would go with it.
const pauseOnFailure = `"$@" || { printf '\\nExited with %s. Enter closes this terminal. ' $?; read -r _; true; }`;

export class Terminals {
  /** The session ids to attach to again after a reload. */
  private readonly attached: Set<string>;
  /** Terminals that show the last words of an agent. */
  private readonly ended = new WeakSet<vscode.Terminal>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    this.attached = new Set(context.workspaceState.get<string[]>(attachedKey));
  }

  attach(session: Session, preserveFocus = false): void {
    const terminal = this.find(session) ?? this.create(session, session.name, "hubot", attachArgs(session));
    terminal.show(preserveFocus);
    this.remember(session.id, true);
    const closing = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      closing.dispose();
      if (closed.exitStatus?.reason !== vscode.TerminalExitReason.Shutdown) this.remember(session.id, false);
    });
  }

  shell(session: Session): void {
    this.create(session, `${session.name} shell`, "terminal", [
      "-C",
      session.repo,
      "exec",
      session.name,
      "--",
      vscode.env.shell,
    ]).show();
  }

  close(session: Session): void {
    this.find(session)?.dispose();
  }

  follow({ before, after }: Transition): void {
    const terminal = before?.actions.includes("attach") && !after.actions.includes("attach") && this.find(after);
    if (terminal) this.ended.add(terminal);
    if (terminal && after.removed) terminal.dispose();
  }

  /** Brings back the terminals that were open when the window went. */
  restore(sessions: Session[]): void {
    for (const session of sessions.filter(({ id }) => this.attached.has(id))) {
      if (!session.actions.includes("attach")) this.remember(session.id, false);
      else if (!this.find(session)) this.attach(session, true);
    }
  }

  inFront(session: Session): boolean {
    const terminal = this.find(session);
    return vscode.window.state.focused && terminal !== undefined && terminal === vscode.window.activeTerminal;
  }

  private find(session: Session): vscode.Terminal | undefined {
    const wanted = this.shellArgs(attachArgs(session));
    const live = vscode.window.terminals.filter((terminal) => !terminal.exitStatus && !this.ended.has(terminal));
    return live.find(({ creationOptions: options }) => "shellArgs" in options && isDeepStrictEqual(options.shellArgs, wanted));
  }

  private create({ repo }: Session, name: string, icon: string, args: string[]): vscode.Terminal {
    // Transient, because VS Code would revive it with the path of a binary that an update has removed.
    return vscode.window.createTerminal({
      name: plain(name),
      iconPath: new vscode.ThemeIcon(icon),
      shellPath: "/bin/sh",
      shellArgs: this.shellArgs(args),
      cwd: repo,
      isTransient: true,
    });
  }

  private shellArgs(args: string[]): string[] {
    return ["-c", pauseOnFailure, "sh", this.sidecar.binary, ...args];
  }

  private remember(id: string, attached: boolean): void {
    if (attached) this.attached.add(id);
    else this.attached.delete(id);
    void this.context.workspaceState.update(attachedKey, [...this.attached]);
  }
}

function attachArgs({ repo, name }: Session): string[] {
  return ["-C", repo, "attach", "--", name];
}
