import { NavLink } from '@mantine/core';
import { ExternalLink, Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { NavLink as RouterLink } from 'react-router';
import { WaitingCount } from '../approvals/waiting-count.tsx';
import { SECTIONS } from './sections.ts';
import { useMe } from './session.ts';

export function Navigation({ onNavigate }: { onNavigate: () => void }): ReactNode {
  const { t } = useTranslation();
  const { permissions } = useMe();

  return (
    <>
      {SECTIONS.filter(({ needs }) => permissions.includes(needs)).map(({ name, icon: Icon }) => (
        <NavLink
          key={name}
          component={RouterLink}
          to={`/${name}`}
          label={t(`section.${name}`)}
          leftSection={<Icon size={17} />}
          rightSection={name === 'approvals' && <WaitingCount of="pending" />}
          onClick={onNavigate}
          bdrs="md"
        />
      ))}
      {permissions.includes('observe') && (
        <NavLink
          href="/queues"
          target="_blank"
          label={t('section.queues')}
          leftSection={<Layers size={17} />}
          rightSection={<ExternalLink size={13} />}
          bdrs="md"
        />
      )}
    </>
  );
}
