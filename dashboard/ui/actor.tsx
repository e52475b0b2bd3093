import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { RunLink } from './run-link.tsx';

const RUN = 'run:';

/** Someone as the audit trail names them, and the customer on whose behalf they asked. */
export function Actor({ name, forUser }: { name: string; forUser: string | null }): ReactNode {
  const { t } = useTranslation();
  return (
    <>
      {name.startsWith(RUN) ? (
        <>
          {RUN}
          <RunLink id={name.slice(RUN.length)} />
        </>
      ) : (
        name
      )}
      {forUser && ` ${t('audit.forUser', { user: forUser })}`}
    </>
  );
}
