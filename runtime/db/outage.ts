/** Tells a database that is away from a statement that is wrong. */

export const READ_ONLY = '25006';

/** SQLSTATEs of connections, logins, resources and shutdowns, of a read-only server, and of our idle and lock deadlines. */
const STATES = new RegExp(`^(08|28|53|57P|${READ_ONLY}|25P03|55P03)`);
/** Prisma's codes for a server that cannot be reached, and for a transaction that could not begin or go on. */
const PRISMA_CODES = /^(P100[0128]|P101[017]|P2024|P2028|P2037)$/;
/** A socket's own codes. An error for several addresses, or one of TLS, has no `syscall`. */
const SOCKET_CODES = /^E(CONN|TIMEDOUT|HOSTUNREACH|NETUNREACH)|CERT|TLS|SSL|SIGNATURE/;
/** What Prisma's adapter makes of a socket's errors. */
const KINDS = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TlsConnectionError)$/;
/** `pg` gives these no code, and Prisma passes them on as they are. */
const MESSAGES =
  /^(Connection terminated|timeout expired|timeout exceeded when trying to connect|Client (has encountered a connection error|was closed))/;

interface DriverFault {
  kind?: string;
  originalCode?: string;
}

interface Thrown {
  code?: unknown;
  message?: unknown;
  syscall?: unknown;
  cause?: DriverFault;
  meta?: { driverAdapterError?: { cause?: DriverFault } };
}

/** Whether the same statement can succeed later, with nothing changed on our side. A write may have committed all the same. */
export function isOutage(error: unknown): boolean {
  const { code, message, syscall, cause, meta } = Object(error) as Thrown;
  const { kind = '', originalCode = String(code) } = meta?.driverAdapterError?.cause ?? cause ?? {};
  const isOfSocket =
    ['connect', 'read', 'write', 'getaddrinfo'].includes(String(syscall)) || SOCKET_CODES.test(String(code));
  return (
    isOfSocket ||
    STATES.test(originalCode) ||
    KINDS.test(kind) ||
    PRISMA_CODES.test(String(code)) ||
    MESSAGES.test(String(message))
  );
}
