import type { FaultData } from "./protocol";

/** A request that the sidecar refused. */
export class Fault extends Error {
  constructor(
    readonly data: FaultData,
    /** The repository of the request, in which the offers of `data.next` apply. */
    readonly repo: string | undefined,
  ) {
    super(data.message);
  }
}

export function isFault(error: unknown, ...codes: FaultData["code"][]): error is Fault {
  return error instanceof Fault && codes.includes(error.data.code);
}
