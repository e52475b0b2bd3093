import { ActionIcon, Box as Space, Group, Switch } from '@mantine/core';
import '@xyflow/react/style.css';
import { useElementSize, useInputState } from '@mantine/hooks';
import { MarkerType, Panel as Corner, ReactFlow, useReactFlow, type Viewport } from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { useEffect, useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun, Step } from '../../client/index.ts';
import { END, START } from '../../graph/routing.ts';
import { Panel } from '../ui/panel.tsx';
import classes from './diagram.module.css';
import { isDense, layOut, mainEdges } from './layout.ts';
import { pathOf, type Diagram, type Path } from './path.ts';
import { Box, colorOf, Route, type BoxNode, type RouteEdge } from './shapes.tsx';

const NODE_TYPES = { box: Box };
const EDGE_TYPES = { route: Route };
const MARGIN = 16;
const LARGEST_ZOOM = 1.1;

interface Props {
  diagram: Diagram;
  /** Lights up the path that this run has taken. */
  progress?: { run: ListedRun; steps: Step[] };
  selected?: string;
  onSelect?: (step: Step) => void;
}

export function AgentGraph({ diagram, progress, selected, onSelect }: Props): ReactNode {
  const { t } = useTranslation();
  const { ref, width, height } = useElementSize();
  const [showsAll, setShowsAll] = useInputState(false);
  const path = useMemo(() => progress && pathOf(diagram, progress.steps, progress.run.status), [diagram, progress]);
  const layout = useMemo(() => {
    const edges = isDense(diagram) && !showsAll ? mainEdges(diagram, path?.taken) : diagram.edges;
    return layOut(
      diagram.nodes.map(({ name }) => name),
      edges.map((edge) => ({ edge, isTaken: path?.taken.has(edge) ?? false })),
      { width, height },
    );
  }, [diagram, path, showsAll, width, height]);

  const zoom = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height, LARGEST_ZOOM);
  const whole = { zoom, x: (width - layout.width * zoom) / 2, y: (height - layout.height * zoom) / 2 };

  const nodes = layout.nodes.map(({ name, x, y, width, height }): BoxNode => {
    const status = path && statusOf(name, path);
    const data = {
      name,
      status,
      count: path?.visits.get(name)?.count,
      isDimmed: Boolean(path && !status),
      isSelected: name === selected,
    };
    return { id: name, type: 'box', position: { x, y }, width, height, measured: { width, height }, data };
  });
  const edges = layout.edges.map((route, index): RouteEdge => {
    const { from, to, kind } = route.edge;
    const markerEnd = {
      type: MarkerType.ArrowClosed,
      color: colorOf(kind, route.isTaken),
      markerUnits: 'userSpaceOnUse',
      width: 18,
      height: 18,
    };
    return { id: String(index), type: 'route', source: from, target: to, markerEnd, data: { ...route } };
  });

  return (
    <Panel
      title={t('run.graph')}
      aside={
        isDense(diagram) && (
          <Switch
            size="xs"
            label={t('run.allEdges', { count: diagram.edges.length })}
            checked={showsAll}
            onChange={setShowsAll}
          />
        )
      }
    >
      <Space ref={ref} h={{ base: diagram.nodes.length > 5 ? 440 : 240, sm: diagram.nodes.length > 9 ? 440 : 240 }}>
        {width > 2 * MARGIN && (
          <ReactFlow
            className={classes.canvas}
            nodes={nodes}
            edges={edges}
            nodeTypes={NODE_TYPES}
            edgeTypes={EDGE_TYPES}
            defaultViewport={whole}
            minZoom={0.1}
            nodesDraggable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            zoomOnScroll={false}
            preventScrolling={false}
            onNodeClick={(_event, { id }) => {
              const visit = path?.visits.get(id);
              if (visit) onSelect?.(visit.step);
            }}
          >
            <Zoom whole={whole} />
          </ReactFlow>
        )}
      </Space>
    </Panel>
  );
}

function statusOf(name: string, { visits, hasArrived }: Path): Step['status'] | undefined {
  return name === START || (name === END && hasArrived) ? 'succeeded' : visits.get(name)?.step.status;
}

function Zoom({ whole: { x, y, zoom } }: { whole: Viewport }): ReactNode {
  const { t } = useTranslation();
  const flow = useReactFlow();
  useEffect(() => void flow.setViewport({ x, y, zoom }), [flow, x, y, zoom]);
  const buttons = [
    [t('run.zoomIn'), Plus, () => flow.zoomIn()],
    [t('run.zoomOut'), Minus, () => flow.zoomOut()],
    [t('run.fit'), Maximize, () => flow.setViewport({ x, y, zoom })],
  ] as const;
  return (
    <Corner position="bottom-left">
      <Group gap={4}>
        {buttons.map(([label, Icon, act]) => (
          <ActionIcon key={label} variant="default" size={26} aria-label={label} onClick={() => void act()}>
            <Icon size={13} />
          </ActionIcon>
        ))}
      </Group>
    </Corner>
  );
}
