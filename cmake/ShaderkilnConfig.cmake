# The package for find_package(Shaderkiln). cmake/install.cmake puts it into PREFIX/lib/cmake/Shaderkiln.
#
# It defines the libraries Shaderkiln::shared and Shaderkiln::static, and the program Shaderkiln::kiln.
if(TARGET Shaderkiln::shared)
    return()
endif()
include(CMakeFindDependencyMacro)
find_dependency(Threads)

function(shaderkiln_add_targets prefix)
    add_library(Shaderkiln::shared SHARED IMPORTED)
    add_library(Shaderkiln::static STATIC IMPORTED)
    add_executable(Shaderkiln::kiln IMPORTED)
    set_target_properties(Shaderkiln::shared Shaderkiln::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")

    if(WIN32)
        set(shared bin/shaderkiln.dll)
        set(program bin/kiln.exe)
        set(system advapi32 bcrypt crypt32 dbghelp ntdll secur32 userenv ws2_32)
        if(MSVC)
            set(import lib/shaderkiln.dll.lib)
        else()
            set(import lib/libshaderkiln.dll.a)
        endif()
        set_target_properties(Shaderkiln::shared PROPERTIES IMPORTED_IMPLIB "${prefix}/${import}")
    else()
        set(shared "lib/libshaderkiln${CMAKE_SHARED_LIBRARY_SUFFIX}")
        set(program bin/kiln)
        set(system Threads::Threads ${CMAKE_DL_LIBS} m)
        if(APPLE)
            list(APPEND system iconv "-framework CoreFoundation" "-framework CoreServices" "-framework Security")
        endif()
    endif()
    set_target_properties(Shaderkiln::shared PROPERTIES IMPORTED_LOCATION "${prefix}/${shared}")
    set_target_properties(Shaderkiln::kiln PROPERTIES IMPORTED_LOCATION "${prefix}/${program}")
    set_target_properties(Shaderkiln::static PROPERTIES
        IMPORTED_LOCATION "${prefix}/lib/${CMAKE_STATIC_LIBRARY_PREFIX}shaderkiln${CMAKE_STATIC_LIBRARY_SUFFIX}"
        INTERFACE_LINK_LIBRARIES "${system}")
endfunction()

shaderkiln_add_targets("${CMAKE_CURRENT_LIST_DIR}/../../..")
