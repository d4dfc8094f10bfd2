# What `cmake --install` and the Debian package hold. Nothing goes to /etc, so neither can overwrite a conf file.
include(GNUInstallDirs)

install(TARGETS redkite-server)
install(FILES ../docs/redkite-server.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY ../docs/ TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN *.png)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
# Several libraries are compiled in, so their notices go along. Slim container images drop such files from doc/.
file(STRINGS ../.ci/packages libraries REGEX "^(lib|lua)")
foreach(library IN LISTS libraries)
  install(FILES /usr/share/doc/${library}/copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/redkite/licenses
          RENAME ${library} OPTIONAL)
endforeach()
install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DATADIR}/redkite FILES_MATCHING PATTERN *.conf PATTERN *.yml
        PATTERN debian EXCLUDE)
install(FILES redkite.service DESTINATION lib/systemd/system)
install(FILES redkite.sysusers DESTINATION lib/sysusers.d RENAME redkite.conf)

# For test harnesses that spawn `redis-server`: in a folder of its own, so that it clashes with no Redis package.
file(CREATE_LINK ../../../${CMAKE_INSTALL_BINDIR}/redkite-server ${CMAKE_CURRENT_BINARY_DIR}/redis-server SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/redis-server DESTINATION lib/redkite/bin)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The redkite developers")
set(CPACK_PACKAGE_DESCRIPTION "It takes the command line, conf file, data files and clients of redis-server.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-tools)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
