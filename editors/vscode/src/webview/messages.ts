// What passes between a form's page and the extension.

export type FromPage =
  | { kind: "submit"; answers: Record<string, string> }
  | { kind: "link"; index: number }
  | { kind: "offer"; label: string }
  | { kind: "cancel" };

/** The answers were not accepted. An empty refusal means that the user withdrew them. */
export interface ToPage {
  refusal: string;
  /** The labels of the buttons that could cure it. */
  offers: string[];
}
