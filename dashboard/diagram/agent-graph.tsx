import { ActionIcon, Box as Space, Group, Stack, Switch } from '@mantine/core';
import '@xyflow/react/style.css';
import { useElementSize, useInputState } from '@mantine/hooks';
import { MarkerType, Panel as Corner, ReactFlow, useReactFlow, type Viewport } from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { useEffect, useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { ListedRun, Step } from '../../client/index.ts';
import { passesInside, pathOf, type Diagram, type Pass } from '../trace/path.ts';
import type { Visit } from '../trace/trace.ts';
import { Panel } from '../ui/panel.tsx';
import classes from './diagram.module.css';
import { isDense, layOut, mainEdges } from './layout.ts';
import { Box, colorOf, Route, type BoxNode, type RouteEdge } from './shapes.tsx';

const NODE_TYPES = { box: Box };
const EDGE_TYPES = { route: Route };
const MARGIN = 16;
const LARGEST_ZOOM = 1.1;

interface Props {
  diagram: Diagram;
  /** Lights up the path that this run has taken. */
  progress?: { run: ListedRun; trace: Visit[] };
  selected?: string;
  onSelect?: (step: Step) => void;
}

/** The agent's graph, and below it each graph that is nested in one of its nodes. */
export function AgentGraph({ progress, ...props }: Props): ReactNode {
  const passes = useMemo(() => {
    if (!progress) return undefined;
    const { run, trace } = progress;
    return [{ visits: trace, isFromStart: !run.forkOf, hasArrived: run.status === 'succeeded' }];
  }, [progress]);
  return <Graphs {...props} passes={passes} inside={[]} />;
}

interface GraphProps extends Omit<Props, 'progress'> {
  passes: Pass[] | undefined;
  /** The nodes that it is nested in. */
  inside: string[];
}

function Graphs(props: GraphProps): ReactNode {
  const { diagram, passes, inside, onSelect } = props;
  return (
    <Stack>
      <Graph {...props} />
      {diagram.nodes.map(
        ({ name, graph }) =>
          graph && (
            <Graphs
              key={name}
              diagram={graph}
              passes={passes && passesInside(name, passes)}
              inside={[...inside, name]}
              onSelect={onSelect}
            />
          ),
      )}
    </Stack>
  );
}

function Graph({ diagram, passes, inside, selected, onSelect }: GraphProps): ReactNode {
  const { t } = useTranslation();
  const { ref, width, height } = useElementSize();
  const [showsAll, setShowsAll] = useInputState(false);
  const path = useMemo(() => passes && pathOf(diagram, passes), [diagram, passes]);
  const layout = useMemo(() => {
    const edges = isDense(diagram) && !showsAll ? mainEdges(diagram, path?.taken) : diagram.edges;
    return layOut(
      diagram.nodes.map(({ name }) => {
        const count = path?.nodes.get(name)?.count ?? 0;
        return { name, label: count > 1 ? `${name} ×${count}` : name };
      }),
      edges.map((edge) => ({ edge, isTaken: path?.taken.has(edge) ?? false })),
      { width, height },
    );
  }, [diagram, path, showsAll, width, height]);

  const zoom = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height, LARGEST_ZOOM);
  const whole = { zoom, x: (width - layout.width * zoom) / 2, y: (height - layout.height * zoom) / 2 };

  const nodes = layout.nodes.map(({ name, label, x, y, width, height }): BoxNode => {
    const record = path?.nodes.get(name);
    const data = { name, label, record, isDimmed: Boolean(path && !record), isSelected: name === selected };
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
      title={inside.length > 0 ? t('run.inside', { node: inside.join(' › ') }) : t('run.graph')}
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
              const visit = path?.nodes.get(id)?.visit;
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
