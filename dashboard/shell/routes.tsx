import { Button } from '@mantine/core';
import { Compass, Lock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Navigate, Outlet, type RouteObject } from 'react-router';
import type { Permission } from '../../api/types.ts';
import { Empty } from '../ui/empty.tsx';
import { RequireSession } from './require-session.tsx';
import { SECTIONS } from './sections.ts';
import { useMay, useMe } from './session.ts';

export const routes: RouteObject[] = [
  {
    Component: RequireSession,
    HydrateFallback: () => null,
    ErrorBoundary: PageError,
    children: [
      { index: true, Component: Home },
      ...SECTIONS.map(({ name, needs, pages }) => ({
        path: name,
        element: <RequirePermission needs={needs} />,
        ErrorBoundary: PageError,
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

function RequirePermission({ needs }: { needs: Permission }): ReactNode {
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
function PageError(): ReactNode {
  const { t } = useTranslation();
  return (
    <Empty icon={TriangleAlert} title={t('shell.broken')}>
      <Button onClick={() => location.reload()}>{t('shell.reload')}</Button>
    </Empty>
  );
}
