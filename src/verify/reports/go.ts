export { readGo } from '../../ecosystems/go/report.ts';
