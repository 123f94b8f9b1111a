import type { Documents } from "./documents";
import type { Repos } from "./repos";
import type { Reviewer } from "./review";
import type { Sidecar } from "./sidecar";
import type { Terminals } from "./terminals";

/** What every command is given. */
export interface App {
  sidecar: Sidecar;
  repos: Repos;
  documents: Documents;
  reviewer: Reviewer;
  terminals: Terminals;
}
