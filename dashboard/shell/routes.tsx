import { Button } from '@mantine/core';
import { Compass, Lock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Navigate, Outlet, type RouteObject } from 'react-router';
import type { Permission } from '../../api/types.ts';
import { Empty } from '../ui/empty.tsx';
import { Gate } from './gate.tsx';
import { SECTIONS } from './sections.ts';
import { useMay, useMe } from './session.ts';

export const routes: RouteObject[] = [
  {
    Component: Gate,
    HydrateFallback: () => null,
    ErrorBoundary: Broken,
    children: [
      { index: true, Component: Home },
      ...SECTIONS.map(({ name, needs, pages }) => ({
        path: name,
        element: <Guard needs={needs} />,
        ErrorBoundary: Broken,
        children: pages,
      })),
      { path: '*', Component: NoSuchPage },
    ],
  },
];

function Home(): ReactNode {
  const { permissions } = useMe();
  return <Navigate replace to={`/${SECTIONS.find(({ needs }) => permissions.includes(needs))?.name}`} />;
}

function Guard({ needs }: { needs: Permission }): ReactNode {
  const { t } = useTranslation();
  return useMay(needs) ? (
    <Outlet />
  ) : (
    <Empty icon={Lock} title={t('shell.forbidden')} hint={t('shell.forbiddenHint')} />
  );
}

function NoSuchPage(): ReactNode {
  const { t } = useTranslation();
  return <Empty icon={Compass} title={t('shell.noSuchPage')} />;
}

/** Most often, an upgrade has replaced the files of a page that this tab had not loaded yet. */
function Broken(): ReactNode {
  const { t } = useTranslation();
  return (
    <Empty icon={TriangleAlert} title={t('shell.broken')}>
      <Button onClick={() => location.reload()}>{t('shell.reload')}</Button>
    </Empty>
  );
}
