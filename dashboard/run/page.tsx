import { Alert, Button, Grid, Stack } from '@mantine/core';
import { useRef, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Link, useParams, useSearchParams } from 'react-router';
import type { Run, Step } from '../../client/index.ts';
import { AgentGraph } from '../diagram/agent-graph.tsx';
import { holdpoint } from '../http/client.ts';
import { useAgent } from '../http/use-agents.ts';
import { runsAllowing, RunActionDialog, type RunAction } from '../runs/run-action.tsx';
import { useMay, useMe } from '../shell/session.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Page } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { useIsWide } from '../ui/use-is-wide.ts';
import { CancelTreeButton } from './cancel-tree-button.tsx';
import { ForkNotice, RetryNotice } from './history-notices.tsx';
import { Inspector } from './inspector.tsx';
import { StatusNotice } from './status-notice.tsx';
import { Summary } from './summary.tsx';
import { UndoNotice } from './undo-notice.tsx';
import { useProgress, type Progress } from './use-progress.ts';
import { Waterfall } from './waterfall.tsx';

export function Component(): ReactNode {
  const query = useProgress(useParams().id);
  return <Loaded query={query}>{(progress) => <RunPage key={progress.run.id} progress={progress} />}</Loaded>;
}

function RunPage({ progress }: { progress: Progress }): ReactNode {
  const { t } = useTranslation();
  const { run, steps, trace } = progress;
  const agent = useAgent(run.agent, run.version);
  const isWide = useIsWide();
  const inspector = useRef<HTMLDivElement>(null);
  const [params, setParams] = useSearchParams();
  const selected =
    trace.find(({ id }, index) => params.get('step') === id || (params.get('step') === 'first' && index === 0)) ??
    trace.find(({ mark }) => mark === 'failed') ??
    trace.find(({ step }) => step.status !== 'succeeded') ??
    trace.at(-1);
  const details = selected && <Inspector key={selected.id} run={run} visit={selected} />;

  function select({ id }: Step): void {
    setParams({ step: id }, { replace: true });
    inspector.current?.scrollIntoView();
  }

  return (
    <Page
      title={run.tool ?? run.agent}
      hint={agent?.isInternal && agent.description}
      badge={<Status of={run.status} />}
      actions={<Actions run={run} />}
    >
      <StatusNotice progress={progress} />
      <UndoNotice run={run} />
      <ForkNotice run={run} />
      <RetryNotice steps={steps} />
      {run.isRestored && <Alert color="yellow">{t('why.restored')}</Alert>}
      <Grid>
        <Grid.Col span={isWide ? 7 : 12}>
          <Stack>
            <Waterfall progress={progress} selectedId={selected?.id} onSelect={select} />
            {!isWide && (
              <div ref={inspector} style={{ scrollMarginTop: 60 }}>
                {details}
              </div>
            )}
            {agent && !agent.isInternal && (
              <AgentGraph diagram={agent.graph} progress={progress} selected={selected?.node} onSelect={select} />
            )}
            <Summary run={run} />
          </Stack>
        </Grid.Col>
        {isWide && <Grid.Col span={5}>{details}</Grid.Col>}
      </Grid>
    </Page>
  );
}

function Actions({ run }: { run: Run }): ReactNode {
  const { t } = useTranslation();
  const [maySubmit, mayInspect] = [useMay('submit'), useMay('inspect')];
  const traceUrl = useMe().server.traceUrl?.replaceAll('{traceId}', run.traceId);
  const [action, setAction] = useState<RunAction>();
  const offered = (['retry', 'cancel'] as const).filter((each) => maySubmit && runsAllowing(each, [run]).length > 0);
  return (
    <>
      {traceUrl && (
        <Button component="a" href={traceUrl} target="_blank" variant="default" size="xs">
          {t('run.openTrace')}
        </Button>
      )}
      {mayInspect && (
        <Button component={Link} to={`/audit?runId=${run.id}`} variant="default" size="xs">
          {t('run.audit')}
        </Button>
      )}
      {offered.map((each) => (
        <Button key={each} variant={each === 'retry' ? 'filled' : 'default'} size="xs" onClick={() => setAction(each)}>
          {t(`run.${each}`)}
        </Button>
      ))}
      {maySubmit && <CancelTreeButton run={run} />}
      {action && (
        <RunActionDialog
          action={action}
          count={1}
          act={() => holdpoint.runs[action](run.id)}
          onClose={() => setAction(undefined)}
        />
      )}
    </>
  );
}
