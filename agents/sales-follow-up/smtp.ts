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
    verify: async () => (await transport()).verify(),
    async send(mail) {
      try {
        await (await transport()).sendMail(mail);
      } catch (error) {
        // Only the server's own "no" proves that nothing was sent. After a cut connection, a person must find out.
        const { responseCode = 0, message } = error as Error & { responseCode?: number };
        throw responseCode >= 400 ? new ToolError('EMAIL_REFUSED', message) : error;
      }
    },
  };
}
