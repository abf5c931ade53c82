export { readCtest } from '../../ecosystems/c-family/report.ts';
