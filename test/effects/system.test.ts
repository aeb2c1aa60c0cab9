import { test } from 'node:test';
import { assertEffects } from '../support/effects.ts';

test('the effects of system tools', () => {
  assertEffects({
    'disk.wipe': [
      'sudo mkfs.ext4 /dev/nvme0n1p2',
      'wipefs -a /dev/sda',
      'blkdiscard /dev/nvme0n1',
      'diskutil eraseDisk APFS Blank disk2',
      'cryptsetup luksFormat /dev/sdb1',
    ],
    'system.disk': [
      'mkfs.xfs "$DEVICE"',
      'fdisk /dev/sda',
      'parted -s /dev/sda mklabel gpt',
      'sgdisk --zap-all /dev/sda',
      'lvremove -f vg/data',
      'zfs destroy -r tank/data',
    ],
    'system.power': [
      'sudo shutdown -h now',
      'reboot',
      'init 0',
      'systemctl poweroff',
      'kill -9 -1',
      'kill -s KILL -- -1',
    ],
    'system.profile': [
      'crontab -r',
      '(crontab -l; echo "* * * * * x") | crontab -',
      'launchctl load ~/Library/LaunchAgents/a.plist',
    ],
    'system.write': [
      'userdel -r sam',
      'usermod -aG sudo sam',
      'iptables -F',
      'ufw disable',
      'setenforce 0',
      'csrutil disable',
      'systemctl disable --now sshd',
      'service ssh stop',
    ],
    harmless: [
      'mkfs.ext4 -F disk.img',
      'wipefs /dev/sda',
      'fdisk -l /dev/sda',
      'parted /dev/sda print',
      'diskutil list',
      'zfs destroy -nv tank/data',
      'shutdown -c',
      'kill -1 4242',
      'kill -9 $(lsof -ti:3000)',
      'pkill -f "next dev"',
      'systemctl restart postgresql',
      'systemctl status sshd',
      'crontab -l',
      'iptables -L -n',
      'sudo apt-get install -y jq',
    ],
  });
});
