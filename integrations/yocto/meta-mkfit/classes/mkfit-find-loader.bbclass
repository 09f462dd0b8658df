# Every recipe inherits this through layer.conf, since the bootloader's may have any name.

inherit_defer ${@'mkfit-share-config' if 'virtual/bootloader' in (d.getVar('PROVIDES') or '').split() else ''}
