import type { FaultData } from "./protocol";

/** A request that the sidecar refused. Its message is the cause and the next step. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly data: FaultData,
  ) {
    super(message);
  }
}

export function isFault(error: unknown, ...codes: FaultData["code"][]): error is Fault {
  return error instanceof Fault && codes.includes(error.data.code);
}
