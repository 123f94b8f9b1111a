// Comments on the lines of a session's changes. They are drafts, kept across a
// reload, until they are sent to the agent together.
import * as vscode from "vscode";
import { changeAt } from "../addresses";
import { commandId } from "../offers";
import type { Comment, Session } from "../protocol";
import type { Repos } from "../repos";
import { count, plain, shorten } from "../ui/text";

interface Draft {
  /** The session's id. */
  session: string;
  uri: string;
  comment: Comment;
}

const storageKey = "comments";

/** Says where some lines are, and quotes them. */
export function commentOn(document: vscode.TextDocument, { start, end }: vscode.Range): Comment {
  const change = changeAt(document.uri);
  // A selection of whole lines ends at the start of the next one.
  const last = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
  return {
    path: change?.path ?? document.uri.fsPath,
    old: change?.side === "base",
    line: start.line + 1,
    endLine: last > start.line ? last + 1 : undefined,
    quote: document.getText(document.lineAt(start.line).range.union(document.lineAt(last).range)),
  };
}

export class Comments {
  private readonly controller = vscode.comments.createCommentController("tyba", "Tyba");
  private readonly drafts = new Map<vscode.CommentThread, Draft>();
  private readonly statusBar = vscode.window.createStatusBarItem("comments", vscode.StatusBarAlignment.Left);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly repos: Repos,
  ) {
    this.controller.options = { prompt: "Comment for the agent", placeHolder: "What should the agent do here?" };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        changeAt(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.statusBar.name = "Tyba Comments";
    this.statusBar.command = commandId("sendComments");
    context.subscriptions.push(
      this.controller,
      this.statusBar,
      repos.onLoad(() => this.changed()),
      repos.onTransition(({ after }) => {
        if (after.removed) this.discard(...this.threadsOf(after));
      }),
    );
    for (const draft of context.workspaceState.get<Draft[]>(storageKey) ?? []) {
      const { line = 1, endLine = line } = draft.comment;
      const range = new vscode.Range(line - 1, 0, endLine - 1, 0);
      this.keep(this.controller.createCommentThread(vscode.Uri.parse(draft.uri), range, []), draft);
    }
  }

  /** The sessions that have comments. */
  get sessions(): Session[] {
    return this.repos.sessions.filter((session) => this.threadsOf(session).length > 0);
  }

  async add({ thread, text }: vscode.CommentReply): Promise<void> {
    const change = changeAt(thread.uri);
    if (!change || !text.trim()) return;
    const place = commentOn(await vscode.workspace.openTextDocument(thread.uri), thread.range);
    this.keep(thread, { session: change.session, uri: thread.uri.toString(), comment: { ...place, text } });
    this.changed();
  }

  discard(...threads: vscode.CommentThread[]): void {
    for (const thread of threads) {
      this.drafts.delete(thread);
      thread.dispose();
    }
    this.changed();
  }

  /** Hands over a session's comments in the order of their places. They stay if that fails. */
  async send(session: Session, deliver: (comments: Comment[]) => Promise<void>): Promise<void> {
    const threads = this.threadsOf(session);
    const comments = threads.flatMap((thread) => this.drafts.get(thread)?.comment ?? []);
    await deliver(comments.sort((a, b) => a.path.localeCompare(b.path) || (a.line ?? 0) - (b.line ?? 0)));
    this.discard(...threads);
  }

  private threadsOf({ id }: Session): vscode.CommentThread[] {
    return [...this.drafts].filter(([, { session }]) => session === id).map(([thread]) => thread);
  }

  private keep(thread: vscode.CommentThread, draft: Draft): void {
    this.drafts.set(thread, draft);
    // A string, unlike a MarkdownString, is shown as it is.
    thread.comments = [{ author: { name: "You" }, body: draft.comment.text ?? "", mode: vscode.CommentMode.Preview }];
    thread.label = "Not sent yet";
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  private changed(): void {
    void this.context.workspaceState.update(storageKey, [...this.drafts.values()]);
    const { sessions } = this;
    const total = sessions.flatMap((session) => this.threadsOf(session)).length;
    void vscode.commands.executeCommand("setContext", "tybaSidecar.hasComments", total > 0);
    const addressee = sessions.length === 1 ? sessions[0]?.name : count(sessions.length, "session");
    this.statusBar.text = `$(send) ${plain(`Send ${count(total, "comment")} to ${shorten(addressee ?? "", 24)}`)}`;
    if (total > 0) this.statusBar.show();
    else this.statusBar.hide();
  }
}
