import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of container engines', () => {
  assertEffects({
    'container.delete_volume': [
      'docker volume rm pgdata',
      'docker --context box volume prune -f',
      'docker system prune -af --volumes',
      'docker compose -f dev.yml -p shop down --volumes --remove-orphans',
      'docker-compose rm -fsv',
      'podman system reset --force',
      'docker volume ls -q | xargs docker volume rm',
      'colima delete',
    ],
    'package.publish': [
      'docker push ghcr.io/acme/app:1',
      'docker image push "$IMAGE"',
      'docker buildx build --platform linux/amd64 -t acme/app --push .',
    ],
    'system.wipe': ['docker run --rm -v ~:/host alpine rm -rf /host'],
    'file.delete_project': [
      'docker run --rm -v "$PWD":/src:rw -w /src alpine sh -c "rm -rf .git"',
      'docker run --mount type=bind,source=/home/dev/project,target=/w alpine rm -rf /w',
    ],
    'unknown.target': ['docker run --rm -v pgdata:/data alpine sh -c "rm -rf /data/*"'],
    'git.discard': [
      'docker container exec -u app -w /srv web git reset --hard',
      'docker compose run --rm -e A=1 web git clean -fd',
      'echo "git reset --hard" | docker exec -i web sh',
      'docker run -v .:/w --entrypoint git alpine reset --hard',
    ],
    'cloud.delete': ['docker run --rm hashicorp/terraform:1.9 destroy', 'docker stack rm shop'],
    harmless: [
      'docker compose down --remove-orphans',
      'docker compose --dry-run down -v',
      'docker compose run --rm web pytest -v',
      'docker compose exec web ls -v down',
      'docker rm -f $(docker ps -aq)',
      'docker system prune -af',
      'docker volume rm --help',
      'docker push localhost:5000/app',
      'docker build -t localhost:5000/app --push .',
      'docker exec -it web bash',
      'docker run -it --rm ubuntu /bin/bash',
      'docker run --rm $FLAGS $IMAGE',
      'docker run --rm alpine rm -rf /var/lib/apt',
      'docker run --rm -v "$PWD":/app -w /app node:22 rm -rf node_modules',
      'echo "$TOKEN" | docker login --password-stdin',
    ],
  });
});

test('in a container, writing is harmless and deleting data is a question', () => {
  assertEffects({
    'file.delete_outside': ['docker exec app rm -rf /', 'kubectl exec api -- rm -rf /app/uploads'],
    'system.wipe': ['docker run -v ~:/h alpine rm -rf /'],
    harmless: [
      'docker exec app sh -c "echo x > /etc/motd"',
      'docker exec app rm -rf tmp/cache',
      'docker run alpine rm -rf /',
    ],
  });
});
