import { messageOf } from '../../graph/errors.ts';

/** Why Holdpoint cannot work on a server, and what to change. */
export class UnusableServer extends Error {
  constructor(
    readonly finding: string,
    readonly cure: string,
    options?: ErrorOptions,
  ) {
    super(`${finding.replace(/\.?$/, '.')} ${cure}`, options);
  }
}

/** Each pattern is tried on an error's code and message. */
export type Cures = [symptom: RegExp, cure: string][];

/** OpenSSL's codes for a certificate whose signer Node does not know. */
export const UNKNOWN_SIGNER = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/;

export function withCure(error: unknown, cures: Cures, otherwise: string): UnusableServer {
  if (error instanceof UnusableServer) return error;
  // A name with several addresses fails with one error for each, and no message of its own.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const symptoms = `${(cause as { code?: string } | undefined)?.code} ${messageOf(cause)}`;
  const cure = cures.find(([symptom]) => symptom.test(symptoms))?.[1] ?? otherwise;
  return new UnusableServer(messageOf(cause), cure, { cause });
}
