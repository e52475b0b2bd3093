import { ToolError } from 'holdpoint';
import type { Transporter } from 'nodemailer';

interface Mail {
  to: string;
  subject: string;
  text: string;
  messageId: string;
  /** Closes the connection, so that no email leaves after a person was asked to look for it. */
  signal: AbortSignal;
}

/** As long as the tool waits. `verify` takes no signal, and nodemailer's own limits are 2 and 10 minutes. */
const TIMEOUTS = { connectionTimeout: 30_000, socketTimeout: 30_000 };

/** The server took nothing, and asks for another try later. */
export const EMAIL_DEFERRED = 'EMAIL_DEFERRED';

export interface Smtp {
  /** Connects and signs in. It sends nothing, so its failure leaves no doubt. */
  verify(): Promise<unknown>;
  send(mail: Mail): Promise<void>;
}

export function smtp(url: string | undefined, from: string | undefined): Smtp {
  async function transport(): Promise<Transporter> {
    if (!url || !from) throw new ToolError('NOT_SET_UP', 'No mail server is set up.');
    // Most processes never send an email, and are spared its memory.
    const { createTransport } = await import('nodemailer');
    return createTransport({ url, ...TIMEOUTS }, { from });
  }

  return {
    async verify() {
      await (await transport()).verify().catch((error: SmtpError) => {
        throw isDeferral(error) ? new ToolError(EMAIL_DEFERRED, error.message) : error;
      });
    },
    async send(mail) {
      await (await transport()).sendMail(mail).catch((error: SmtpError) => {
        if (!isRefusal(error)) throw error;
        throw new ToolError(isDeferral(error) ? EMAIL_DEFERRED : 'EMAIL_REFUSED', error.message);
      });
    },
  };
}

type SmtpError = Error & { code?: string; command?: string; responseCode?: number };

function isDeferral({ responseCode = 0 }: SmtpError): boolean {
  return responseCode >= 400 && responseCode < 500;
}

/**
 * Only the server's own "no" proves that nothing was sent. After a cut connection, a person must find out. A server says
 * 421, or any last words, whenever it hangs up, so those do not answer the message.
 */
function isRefusal({ code, command, responseCode = 0 }: SmtpError): boolean {
  const isFarewell = code === 'EMESSAGE' ? responseCode === 421 : code === 'ECONNECTION' && command === 'CONN';
  return responseCode >= 400 && !isFarewell;
}
